//! Accepts each datagram at most once, whoever restarts, with no socket and no clock.
//!
//! A link runs one way, to one receiver or to a group. A receiver answers the datagrams of a link that it does not
//! know with a grant of a ticket that it has drawn. A datagram that bears the ticket was made after that, and so were all
//! with a later counter, and only those are accepted. A recording is therefore worthless to a receiver that has
//! restarted or forgotten the link, and the two ends need no common time.

use std::{net::SocketAddr, num::NonZeroUsize};

use lru::LruCache;
use serde::{Deserialize, Serialize};

use crate::{
    Key, Mismatch,
    envelope::{self, Header},
    unique_id,
    window::Window,
};

/// Links kept in each direction. A forgotten link costs its sender one datagram.
const MAX_LINKS: NonZeroUsize = NonZeroUsize::new(8192).unwrap();

/// Datagrams that were not passed on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dropped {
    /// Damaged, or not of this protocol and version.
    pub malformed: u64,
    /// Made with another key, or with none.
    pub unauthenticated: u64,
    /// Seen before, or meant for an earlier process at this address.
    pub replayed: u64,
}

impl std::ops::Add for Dropped {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            malformed: self.malformed + other.malformed,
            unauthenticated: self.unauthenticated + other.unauthenticated,
            replayed: self.replayed + other.replayed,
        }
    }
}

struct Outgoing {
    link: u64,
    counter: u64,
    /// Zero until one is granted.
    ticket: u64,
    /// The counter that the last grant answered, so that an old grant cannot undo a new one.
    granted_at: u64,
    /// The newest payload, to send again if the receiver turns out to need a new ticket.
    latest: Vec<u8>,
}

impl Outgoing {
    fn seal_latest(&mut self, key: &Key) -> Vec<u8> {
        self.counter += 1;
        let header = Header { grant: false, link: self.link, counter: self.counter, ticket: self.ticket };
        envelope::seal(key, header, &self.latest)
    }
}

struct Incoming {
    ticket: u64,
    /// The counter of the first datagram that bore the ticket.
    fresh_from: Option<u64>,
    window: Window,
}

/// What to do about a datagram.
#[derive(Debug, PartialEq)]
pub(crate) enum Verdict<'a> {
    Deliver(&'a [u8]),
    Send(SocketAddr, Vec<u8>),
    Refuse(Mismatch),
    Ignore,
}

pub(crate) struct Links {
    key: Key,
    outgoing: LruCache<SocketAddr, Outgoing>,
    incoming: LruCache<u64, Incoming>,
    pub(crate) dropped: Dropped,
}

impl Links {
    pub(crate) fn new(key: &Key) -> Self {
        Self {
            key: key.clone(),
            outgoing: LruCache::sparse(MAX_LINKS),
            incoming: LruCache::sparse(MAX_LINKS),
            dropped: Dropped::default(),
        }
    }

    pub(crate) fn seal(&mut self, to: SocketAddr, payload: &[u8]) -> Vec<u8> {
        let new = || Outgoing { link: unique_id(), counter: 0, ticket: 0, granted_at: 0, latest: Vec::new() };
        let outgoing = self.outgoing.get_or_insert_mut(to, new);
        payload.clone_into(&mut outgoing.latest);
        outgoing.seal_latest(&self.key)
    }

    pub(crate) fn open<'a>(&mut self, from: SocketAddr, datagram: &'a [u8]) -> Verdict<'a> {
        let (header, payload) = match envelope::open(&self.key, datagram) {
            Ok(opened) => opened,
            Err(cause) => {
                match cause {
                    Mismatch::Foreign | Mismatch::Version(_) => self.dropped.malformed += 1,
                    _ => self.dropped.unauthenticated += 1,
                }
                return Verdict::Refuse(cause);
            }
        };
        if header.grant {
            return self.take_grant(header);
        }
        let new = || Incoming { ticket: unique_id() | 1, fresh_from: None, window: Window::default() };
        let incoming = self.incoming.get_or_insert_mut(header.link, new);
        let is_borne = header.ticket == incoming.ticket;
        let Some(fresh_from) = incoming.fresh_from.or(is_borne.then_some(header.counter)) else {
            self.dropped.replayed += u64::from(header.ticket != 0);
            let grant = Header { grant: true, ticket: incoming.ticket, ..header };
            return Verdict::Send(from, envelope::seal(&self.key, grant, &[]));
        };
        incoming.fresh_from = Some(fresh_from);
        if (is_borne || header.counter > fresh_from) && incoming.window.admit(header.counter) {
            return Verdict::Deliver(payload);
        }
        self.dropped.replayed += 1;
        Verdict::Ignore
    }

    /// Finds the link by its number, since a host with several addresses may answer from another.
    fn take_grant(&mut self, grant: Header) -> Verdict<'static> {
        match self.outgoing.iter_mut().find(|(_, outgoing)| outgoing.link == grant.link) {
            Some((&to, outgoing)) if grant.counter > outgoing.granted_at => {
                outgoing.granted_at = grant.counter;
                if std::mem::replace(&mut outgoing.ticket, grant.ticket) == grant.ticket {
                    return Verdict::Ignore;
                }
                Verdict::Send(to, outgoing.seal_latest(&self.key))
            }
            _ => Verdict::Ignore,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(port: u16) -> SocketAddr {
        ([127, 0, 0, 1], port).into()
    }

    fn answer(links: &mut Links, from: u16, datagram: &[u8]) -> Vec<u8> {
        match links.open(address(from), datagram) {
            Verdict::Send(to, answer) if to == address(from) => answer,
            other => panic!("expected an answer, got {other:?}"),
        }
    }

    /// Sends from port 1 to a port 2 that does not know the link. Returns the grant and the accepted datagram.
    fn introduce(sender: &mut Links, receiver: &mut Links, payload: &[u8]) -> (Vec<u8>, Vec<u8>) {
        let grant = answer(receiver, 1, &sender.seal(address(2), payload));
        let again = answer(sender, 2, &grant);
        assert_eq!(receiver.open(address(1), &again), Verdict::Deliver(payload));
        (grant, again)
    }

    fn fresh() -> Links {
        Links::new(&Key::from_secret(b"0123456789abcdef").unwrap())
    }

    #[test]
    fn a_datagram_is_accepted_once_in_any_order() {
        let mut sender = fresh();
        let mut receiver = fresh();
        introduce(&mut sender, &mut receiver, b"first");
        let [second, third] = [b"2", b"3"].map(|payload| sender.seal(address(2), payload));
        assert_eq!(receiver.open(address(1), &third), Verdict::Deliver(b"3"));
        assert_eq!(receiver.open(address(1), &second), Verdict::Deliver(b"2"));
        assert_eq!(receiver.open(address(9), &third), Verdict::Ignore);
        assert_eq!(receiver.dropped, Dropped { replayed: 1, ..Dropped::default() });
    }

    #[test]
    fn either_end_restarts_and_recordings_stay_worthless() {
        let mut sender = fresh();
        let mut receiver = fresh();
        let (old_grant, recorded) = introduce(&mut sender, &mut receiver, b"before");

        receiver = fresh();
        answer(&mut receiver, 1, &recorded);
        let (_, recorded) = introduce(&mut sender, &mut receiver, b"after the receiver's restart");
        assert_eq!(sender.open(address(2), &old_grant), Verdict::Ignore);
        assert_eq!(receiver.open(address(1), &sender.seal(address(2), b"on")), Verdict::Deliver(b"on"));

        introduce(&mut fresh(), &mut receiver, b"after the sender's restart");
        assert_eq!(receiver.open(address(1), &recorded), Verdict::Ignore);
    }

    #[test]
    fn every_member_of_a_group_gets_its_ticket_and_then_each_datagram() {
        let mut sender = fresh();
        let mut group = [fresh(), fresh(), fresh()];
        let mut in_flight = vec![sender.seal(address(2), b"first")];
        let recorded = in_flight[0].clone();
        while let Some(datagram) = in_flight.pop() {
            for member in &mut group {
                if let Verdict::Send(_, grant) = member.open(address(1), &datagram)
                    && let Verdict::Send(_, again) = sender.open(address(3), &grant)
                {
                    in_flight.push(again);
                }
            }
        }
        let next = sender.seal(address(2), b"next");
        for member in &mut group {
            assert_eq!(member.open(address(1), &next), Verdict::Deliver(b"next"));
            assert_eq!(member.open(address(1), &recorded), Verdict::Ignore);
        }
    }

    #[test]
    fn many_senders_take_bounded_memory_and_spare_a_busy_link() {
        let mut busy = fresh();
        let mut receiver = fresh();
        introduce(&mut busy, &mut receiver, b"");
        for _ in 0..3 * MAX_LINKS.get() {
            answer(&mut receiver, 3, &fresh().seal(address(2), b""));
            assert_eq!(receiver.open(address(1), &busy.seal(address(2), b"x")), Verdict::Deliver(b"x"));
        }
        assert!(receiver.incoming.len() <= MAX_LINKS.get());
    }
}
