//! Drives a job on threads: the lead here, and one hand on each of the others.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use crate::job::{Job, Parcel, Turn};
use crate::model::Model;
use crate::request::{self, Inputs};
use crate::schema::{Record, Request, Tables};
use crate::{Error, Result};

/// One record, or one for each case where `explain` is given many.
pub fn run(
    model: &Model,
    request: &Request,
    tables: &Tables,
    threads: usize,
) -> Result<Vec<Record>> {
    let tables = Inputs::read(model, tables, &request.reading)?;
    drive(model, request::lead(model, request.clone(), tables), threads, |_, _| ())
}

/// `report` takes the work done and the work expected.
pub fn drive<'a, T: 'a>(
    model: &Model,
    mut lead: Job<'a, T>,
    threads: usize,
    report: impl Fn(usize, usize),
) -> Result<T> {
    let (to_hands, shards) = channel();
    let (to_lead, outputs) = channel();
    let (shards, ended) = (&Mutex::new(shards), &AtomicBool::new(false));
    thread::scope(move |scope| {
        let records = loop {
            lead.ask_progress(false);
            let turn = lead.advance();
            lead.take_progress().inspect(|progress| report(progress.done, progress.total));
            match turn {
                Turn::Done(records) => break records,
                Turn::Busy => continue,
                Turn::Waiting => {}
            }
            for plan in lead.take_plan().into_iter().flat_map(|plan| vec![plan; threads.max(1)]) {
                let to_lead = to_lead.clone();
                scope.spawn(move || {
                    let served = catch_unwind(AssertUnwindSafe(|| {
                        serve(model, plan, shards, &to_lead, ended)
                    }));
                    if let Err(error) =
                        served.unwrap_or_else(|_| Err(Error::internal("A thread crashed.")))
                    {
                        to_lead.send(Err(error)).ok();
                    }
                });
            }
            lead.take_parcels()
                .into_iter()
                .for_each(|shard| to_hands.send(shard).expect("the queue is open"));
            match outputs.recv().expect("the lead holds a sender") {
                Ok(output) => lead.deliver(output),
                Err(error) => break Err(error),
            }
        };
        ended.store(true, Ordering::Relaxed);
        records
    })
}

fn serve(
    model: &Model,
    plan: Vec<u8>,
    shards: &Mutex<Receiver<Parcel>>,
    outputs: &Sender<Result<Parcel>>,
    ended: &AtomicBool,
) -> Result<()> {
    let mut hand = request::hand(model, plan);
    while !ended.load(Ordering::Relaxed) {
        match hand.advance() {
            Turn::Done(result) => return result.map(drop),
            Turn::Busy => {
                hand.take_parcels().into_iter().for_each(|output| drop(outputs.send(Ok(output))))
            }
            Turn::Waiting => match shards.lock().map_err(Error::internal)?.recv() {
                Ok(shard) => hand.deliver(shard),
                Err(_) => break,
            },
        }
    }
    Ok(())
}
