//! Who may join, and what the others are told.

use std::{
    fs,
    io::{Read, Write},
    net::TcpListener,
    os::unix::fs::PermissionsExt,
};

use tempfile::tempdir;

use crate::{
    support::{peakflock, refusal, stdout, summary},
    swarm::{Role, outcome},
};

#[test]
fn a_key_is_private_and_never_replaced() {
    let folder = tempdir().unwrap();
    let read = |name: &str| fs::read(folder.path().join(name)).unwrap();
    stdout(folder.path(), "key a.key");
    let first = read("a.key");
    assert!(stdout(folder.path(), "key a.key").contains("Kept"));
    stdout(folder.path(), "key b.key");
    assert!(read("a.key") == first && read("b.key") != first);
    assert_eq!(fs::metadata(folder.path().join("a.key")).unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn only_the_right_key_joins_and_the_others_learn_why() {
    let folder = tempdir().unwrap();
    for name in ["right", "wrong"] {
        stdout(folder.path(), &format!("key {name}"));
    }
    fs::write(folder.path().join("short"), "secret\n").unwrap();
    let (server, address) =
        Role::server(folder.path(), "--key-file right --set ticks=5 --set swarm.agents=1");
    let agent = format!("agent --server {address}");
    for (flags, cause) in [
        ("--key-file wrong", "wrong key"),
        ("", "needs a shared key"),
        ("--key-file short", "at least 16 bytes"),
        ("--key-file absent", "cannot use the key absent"),
    ] {
        let message = refusal(folder.path(), &format!("{agent} {flags}"));
        assert!(message.contains(cause), "{message}");
    }
    assert!(
        peakflock(folder.path(), &agent)
            .env("PEAKFLOCK_KEY_FILE", "right")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(outcome(folder.path(), server, Vec::new())["agents_finished"], 1);
}

#[test]
fn a_local_run_shares_its_key_with_its_own_agents_only() {
    let folder = tempdir().unwrap();
    stdout(folder.path(), "key key");
    let run =
        Role::start(folder.path(), "run --key-file key --set swarm.agents=1 --set ticks=1000 --real-time 10");
    let address = run.word_after("field-server on ");
    assert!(refusal(folder.path(), &format!("agent --server {address}")).contains("needs a shared key"));
    let finished = summary(folder.path(), "run --key-file key --set ticks=5");
    assert_eq!(finished["agents_finished"], 9);
}

#[test]
fn another_protocol_version_is_named() {
    let (folder, listener) = (tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut agent = Role::agents(folder.path(), &listener.local_addr().unwrap().to_string(), 1).remove(0);
    let (mut stream, _) = listener.accept().unwrap();
    stream.write_all(b"PKFL\xff\0").unwrap();
    stream.read_to_end(&mut Vec::new()).unwrap();
    assert!(agent.wait() == Some(2) && agent.log().contains("protocol version 255"), "{}", agent.log());
}

#[test]
fn a_bad_address_is_refused_before_anything_is_written() {
    let (folder, taken) = (tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    for (args, cause) in [
        ("field-server --listen 0.0.0.0:0".to_owned(), "needs a shared key"),
        (format!("field-server --listen {}", taken.local_addr().unwrap()), "cannot listen"),
        ("agent --server localhost".to_owned(), "HOST:PORT"),
    ] {
        let message = refusal(folder.path(), &args);
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
