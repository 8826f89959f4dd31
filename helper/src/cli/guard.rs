use super::out::Exit;

pub fn run() -> Exit {
    Exit::Usage
}
