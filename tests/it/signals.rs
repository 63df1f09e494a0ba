//! A signal ends a command by that signal, and leaves nothing behind.

use std::io::{Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Child;

use tallymill::generate::{Corpus, Kind};

use crate::support::Sandbox;

fn send(child: &Child, signal: i32) {
    // SAFETY: the call takes no pointer, and the child has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

/// Starts a command with `disposition` for `signal`, whatever this process has.
fn start(sandbox: &Sandbox, arguments: &str, signal: i32, disposition: libc::sighandler_t) -> Child {
    let mut command = sandbox.command(arguments.split(' '));
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal, disposition);
            Ok(())
        })
    };
    command.spawn().unwrap()
}

#[test]
fn the_end_of_a_pipe_after_a_signal_is_not_the_end_of_the_input() {
    let text = Corpus::new(Kind::Unique, 4 << 20).to_vec().unwrap();
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let sandbox = Sandbox::new();
        sandbox.write("out", "old");
        let mut child = start(&sandbox, "count --memory 16M --temp-dir . -o out", signal, libc::SIG_DFL);
        child.stdin.as_ref().unwrap().write_all(&text).unwrap();
        send(&child, signal);
        drop(child.stdin.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.signal(), output.stderr), (Some(signal), vec![]));
        assert_eq!((sandbox.list("."), sandbox.read("out")), (vec!["out".into()], b"old".into()));
    }
}

#[test]
fn a_command_stuck_on_its_output_still_ends() {
    let sandbox = Sandbox::new();
    sandbox.write("text", Corpus::new(Kind::Unique, 2 << 20).to_vec().unwrap());
    for arguments in ["count text", "generate"] {
        let mut child = start(&sandbox, arguments, libc::SIGTERM, libc::SIG_DFL);
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        send(&child, libc::SIGTERM);
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    }
}

#[test]
fn a_signal_that_the_parent_ignores_is_ignored() {
    let sandbox = Sandbox::new();
    let child = start(&sandbox, "count", libc::SIGHUP, libc::SIG_IGN);
    child.stdin.as_ref().unwrap().write_all(&b"a ".repeat(500_000)).unwrap();
    send(&child, libc::SIGHUP);
    assert_eq!(child.wait_with_output().unwrap().stdout, b"a\t500000\n");
}

#[test]
fn an_interrupted_benchmark_keeps_its_results_so_far() {
    let sandbox = Sandbox::new();
    let arguments = "bench --size 100K --temp-dir . --repeat 60000 --json r.json";
    let mut child = start(&sandbox, arguments, libc::SIGINT, libc::SIG_DFL);
    while !std::fs::read_to_string(sandbox.path("r.json")).is_ok_and(|json| json.contains("recommended")) {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    send(&child, libc::SIGINT);
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGINT));
    assert_eq!(sandbox.json("r.json")["complete"], false);
    assert_eq!(sandbox.list("."), ["r.json"]);
}
