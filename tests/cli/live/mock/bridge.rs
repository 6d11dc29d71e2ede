//! A program that joins its standard input and output to a port, so that a test can play a local server.
//!
//! Its first line names its variables. With a second argument it leaves a child behind that never ends by itself.

use std::{env, io, io::Read, io::Write, net::Shutdown, net::TcpStream, process::Command, process::Stdio, thread};

fn main() -> io::Result<()> {
    let arguments: Vec<String> = env::args().collect();
    let mut socket = TcpStream::connect(&arguments[1])?;
    socket.set_nodelay(true)?;
    writeln!(socket, "{}", env::vars().map(|(name, _)| name).collect::<Vec<_>>().join(" "))?;
    match arguments.get(2).map(String::as_str) {
        Some("child") => {
            println!();
            return socket.read(&mut [0]).map(drop);
        }
        Some("parent") => {
            let mut child = Command::new(&arguments[0]);
            let child = child.args([&arguments[1], "child"]).stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
            child.stdout.unwrap().read_exact(&mut [0])?;
        }
        _ => {}
    }
    let mut outgoing = socket.try_clone()?;
    thread::spawn(move || pump(io::stdin(), &mut outgoing).and(outgoing.shutdown(Shutdown::Write)));
    pump(socket, &mut io::stdout())
}

fn pump(mut from: impl Read, to: &mut impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = from.read(&mut buffer)? {
        to.write_all(&buffer[..length])?;
        to.flush()?;
    }
    Ok(())
}
