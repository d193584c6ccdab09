// Four workers add to one total under a lock, and report through a channel.
use std::collections::HashMap;
use std::sync::{mpsc, Arc, Mutex};
use std::thread;

#[inline(never)]
fn sum_of_squares(worker: u64) -> u64 {
    let squares: HashMap<u64, u64> = (0..5_000).map(|n| (n, n * n + worker)).collect();
    squares.values().sum()
}

fn main() {
    let total = Arc::new(Mutex::new(0));
    let (sender, receiver) = mpsc::channel();
    for worker in 0..4 {
        let (total, sender) = (Arc::clone(&total), sender.clone());
        thread::spawn(move || {
            *total.lock().unwrap() += sum_of_squares(worker);
            sender.send(worker).unwrap();
        });
    }
    let workers: u64 = receiver.iter().take(4).sum();
    println!("{} {}", workers, total.lock().unwrap());
}
