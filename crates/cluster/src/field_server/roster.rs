//! Who has joined, and who holds which slot. It has no socket and no clock.

use std::{collections::BTreeMap, net::SocketAddr, time::Duration};

use peakflock_core::AgentId;
use peakflock_world::MAX_AGENTS;

use super::round::RoundTrip;
use crate::protocol::{HEARTBEAT, Join, Token};

/// One agent process. `L` is the driver's handle on its connection.
pub(super) struct Member<L> {
    pub(super) join: Join,
    pub(super) line: L,
    /// Where its latest datagram came from. It gets no slot before one has.
    pub(super) address: Option<SocketAddr>,
    pub(super) heard: Duration,
    pub(super) round_trip: RoundTrip,
    pub(super) slot: Option<AgentId>,
}

/// What became of one that was waiting.
#[derive(Debug, PartialEq)]
pub(super) enum Seating {
    /// It was also the last to hold this slot.
    Returned(AgentId),
    Seated(AgentId),
    Refused(String),
}

pub(super) struct Roster<L> {
    members: BTreeMap<Token, Member<L>>,
    /// Those who have been heard over UDP and have no slot, in order of arrival.
    waiting: Vec<Token>,
    /// The last holder of each slot that has had one. A slot is free unless that member is still in it.
    holders: BTreeMap<AgentId, Option<Token>>,
}

impl<L> Roster<L> {
    /// `slots` are those of a resumed run, all free.
    pub(super) fn new(slots: impl Iterator<Item = AgentId>) -> Self {
        Self { members: BTreeMap::new(), waiting: Vec::new(), holders: slots.map(|id| (id, None)).collect() }
    }

    /// A known token is a member on a new connection, who keeps its slot.
    pub(super) fn join(&mut self, join: Join, line: L, now: Duration) -> &mut Member<L> {
        let known = self.members.remove(&join.token);
        let (address, slot) = known.map_or((None, None), |member| (member.address, member.slot));
        let token = join.token;
        let round_trip = RoundTrip::default();
        self.members.entry(token).or_insert(Member { join, line, address, heard: now, round_trip, slot })
    }

    /// Notes a datagram from a member.
    pub(super) fn hear(&mut self, token: Token, from: SocketAddr, now: Duration) -> Option<&mut Member<L>> {
        let member = self.members.get_mut(&token)?;
        if member.address.replace(from).is_none() {
            self.waiting.push(token);
        }
        member.heard = now;
        Some(member)
    }

    pub(super) fn remove(&mut self, token: Token) -> Option<Member<L>> {
        self.waiting.retain(|&waiting| waiting != token);
        self.members.remove(&token)
    }

    pub(super) fn member(&mut self, token: Token) -> Option<&mut Member<L>> {
        self.members.get_mut(&token)
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &Member<L>> {
        self.members.values()
    }

    pub(super) fn holder(&self, id: AgentId) -> Option<&Member<L>> {
        self.members.get(&(*self.holders.get(&id)?)?).filter(|member| member.slot == Some(id))
    }

    pub(super) fn seated(&self) -> impl Iterator<Item = AgentId> {
        self.holders.keys().copied().filter(|&id| self.holder(id).is_some())
    }

    /// How many could be given a slot.
    pub(super) fn ready(&self) -> usize {
        self.waiting.len()
    }

    pub(super) fn silent_for(&self, silence: Duration, now: Duration) -> impl Iterator<Item = &Member<L>> {
        self.members().filter(move |member| member.slot.is_some() && now > member.heard + silence)
    }

    /// Gives a slot to each that is ready: the one it demands or had, else a free one, else a new one.
    pub(super) fn seat(&mut self, now: Duration) -> Vec<(Token, Seating)> {
        let mut ready: Vec<Join> =
            self.waiting.iter().map(|token| self.members[token].join.clone()).collect();
        ready.sort_by_key(|join| (join.demanded.is_none(), join.previous.is_none()));
        // A newcomer is likely the replacement of one that has gone quiet, so it waits to see.
        let in_doubt = !ready.is_empty() && self.silent_for(4 * HEARTBEAT, now).next().is_some();
        ready.iter().filter_map(|join| Some((join.token, self.seat_one(join, in_doubt)?))).collect()
    }

    fn seat_one(&mut self, join: &Join, in_doubt: bool) -> Option<Seating> {
        let is_free = |id: &AgentId| self.holder(*id).is_none();
        let free = match join.demanded {
            Some(id) => Some(id).filter(is_free),
            None => join.previous.into_iter().chain(self.holders.keys().copied()).find(is_free),
        };
        let id = match (free, join.demanded) {
            (Some(id), _) => id,
            (None, _) if in_doubt => return None,
            (None, Some(id)) => {
                return Some(Seating::Refused(format!("another agent already has --id {id}")));
            }
            (None, None) => (0..).find(is_free)?,
        };
        if id >= MAX_AGENTS {
            return Some(Seating::Refused(format!("a swarm has {MAX_AGENTS} slots, numbered from 0")));
        }
        self.waiting.retain(|&waiting| waiting != join.token);
        self.members.get_mut(&join.token)?.slot = Some(id);
        let was_last = self.holders.insert(id, Some(join.token)) == Some(Some(join.token));
        Some(if was_last && join.previous == Some(id) { Seating::Returned(id) } else { Seating::Seated(id) })
    }
}

#[cfg(test)]
mod tests {
    use super::{Seating::*, *};

    const NOW: Duration = Duration::ZERO;

    fn arrive(roster: &mut Roster<()>, token: Token, demanded: Option<AgentId>, previous: Option<AgentId>) {
        let join = Join { token, demanded, previous, marks: Vec::new() };
        roster.join(join, (), NOW);
        roster.hear(token, ([127, 0, 0, 1], 1).into(), NOW);
    }

    fn three_seated() -> Roster<()> {
        let mut roster = Roster::new([].into_iter());
        for (token, demanded) in [(10, None), (11, None), (12, Some(0))] {
            arrive(&mut roster, token, demanded, None);
        }
        assert_eq!(roster.seat(NOW), [(12, Seated(0)), (10, Seated(1)), (11, Seated(2))]);
        roster
    }

    #[test]
    fn free_slots_go_to_their_last_holders_and_then_to_newcomers() {
        let mut roster = three_seated();
        roster.remove(10);
        roster.remove(11);
        for (token, previous) in [(20, None), (21, None), (10, Some(1))] {
            arrive(&mut roster, token, None, previous);
        }
        assert_eq!(roster.seat(NOW), [(10, Returned(1)), (20, Seated(2)), (21, Seated(3))]);
    }

    #[test]
    fn a_new_connection_keeps_its_slot_and_a_taken_slot_is_refused() {
        let mut roster = three_seated();
        arrive(&mut roster, 10, None, Some(1));
        arrive(&mut roster, 20, Some(1), None);
        arrive(&mut roster, 21, Some(MAX_AGENTS), None);
        assert!(matches!(roster.seat(NOW)[..], [(20, Refused(_)), (21, Refused(_))]));
        assert_eq!(roster.holder(1).unwrap().join.token, 10);
    }

    #[test]
    fn a_newcomer_waits_to_replace_one_that_has_gone_quiet() {
        let mut roster = three_seated();
        let later = Duration::from_secs(3);
        for token in [11, 12] {
            roster.member(token).unwrap().heard = later;
        }
        arrive(&mut roster, 20, None, None);
        assert_eq!(roster.seat(later), []);
        roster.remove(10);
        assert_eq!(roster.seat(later), [(20, Seated(1))]);
    }
}
