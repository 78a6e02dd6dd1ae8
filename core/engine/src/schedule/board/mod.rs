//! The jobs there are, and what is on offer to them. Nothing here touches the disk.
//!
//! A job exists for as long as something offers it an input.

mod ready;

use std::{
    collections::{BTreeSet, VecDeque},
    sync::{Arc, atomic::Ordering},
};

use foldhash::HashMap;

use super::{
    index::{Index, listing_topic, texture_topic},
    routes::{self, Offer},
};
use crate::{
    config::{NodeId, Pipeline},
    job::{Finished, JobId, Task, Workshop},
    state::{Content, Fact, Item, JobName, Key, Reason, Record},
};

pub struct Board {
    shop: Arc<Workshop>,
    jobs: HashMap<JobId, Job>,
    nodes: Vec<NodeState>,
    queue: VecDeque<JobId>,
    /// Records from earlier runs whose jobs nothing has called for yet.
    pub dormant: HashMap<JobName, Arc<Record>>,
    /// What the jobs' records say they read.
    pub readers: Index,
    /// What they say they wrote.
    pub writers: Index,
    pub failing: BTreeSet<JobId>,
}

#[derive(Default)]
pub struct Job {
    pub record: Option<Arc<Record>>,
    pub status: Status,
    pub forced: Option<Reason>,
    pub doubts_stamps: bool,
    /// Whether the record's products are on offer.
    offering: bool,
    waiters: Vec<JobId>,
}

#[derive(Default)]
pub enum Status {
    /// Its record is current, as far as anyone knows.
    #[default]
    Settled,
    /// It is to be checked, and is in the queue or waits for another.
    Waiting,
    /// A thread has it, or its outputs wait to be committed. With `again`, it is checked anew afterwards.
    Taken { task: Arc<Task>, again: bool },
}

#[derive(Default)]
struct NodeState {
    inputs: HashMap<Key, Slot>,
    /// Its jobs that are not settled.
    busy: usize,
    waiters: Vec<JobId>,
}

/// What is on offer under one key.
#[derive(Default)]
struct Slot {
    /// Each distinct item, and how many offer it.
    items: Vec<(Arc<Item>, usize)>,
    /// One of the jobs that offer them, unless that has withdrawn since.
    producer: Option<JobId>,
}

pub enum Next {
    /// Fill in the rest, and hand it back with [`Board::take`].
    Check(Box<Task>),
    /// Nothing calls for this job any more. It had this record.
    Retired(JobId, Option<Arc<Record>>),
}

impl Board {
    pub fn new(shop: Arc<Workshop>, dormant: HashMap<JobName, Arc<Record>>) -> Self {
        let nodes = shop.project.pipeline.nodes.iter().map(|_| NodeState::default()).collect();
        let (queue, readers, writers, failing) = Default::default();
        let jobs = HashMap::with_capacity_and_hasher(dormant.len(), Default::default());
        let mut board =
            Self { shop: shop.clone(), jobs, nodes, queue, dormant, readers, writers, failing };
        let pipeline = &shop.project.pipeline;
        for node in (0..pipeline.nodes.len()).filter(|&node| pipeline.nodes[node].gathers) {
            board.summon(&JobId { node, key: Key::default() });
        }
        pipeline
            .stages
            .iter()
            .flat_map(routes::of_inputs)
            .for_each(|offer| board.offer(offer, None));
        board
    }

    pub fn job(&self, id: &JobId) -> Option<&Job> {
        self.jobs.get(id)
    }

    pub fn jobs(&self) -> impl Iterator<Item = (&JobId, &Job)> {
        self.jobs.iter()
    }

    pub fn record(&self, id: &JobId) -> Option<&Arc<Record>> {
        self.jobs.get(id)?.record.as_ref()
    }

    /// The number of jobs that are not settled.
    pub fn busy(&self) -> usize {
        self.nodes.iter().map(|node| node.busy).sum()
    }

    pub fn has_input(&self, id: &JobId) -> bool {
        self.pipeline().nodes[id.node].gathers || self.nodes[id.node].inputs.contains_key(&id.key)
    }

    /// Has the jobs stop that are at work on a source which has changed since.
    pub fn cancel(&self, offer: &Offer) {
        let job = self
            .jobs
            .get(&self.taker(offer))
            .filter(|_| !self.pipeline().nodes[offer.node].gathers);
        if let Some(Status::Taken { task, .. }) = job.map(|job| &job.status) {
            task.cancelled.store(true, Ordering::Relaxed);
        }
    }

    /// The source of the job's input, unless it is a gather.
    pub fn source_of(&self, id: &JobId) -> Option<&str> {
        Some(&self.nodes[id.node].inputs.get(&id.key)?.items.first()?.0.name.source)
    }

    pub fn offer(&mut self, offer: Offer, producer: Option<&JobId>) {
        let id = self.taker(&offer);
        let slot = self.nodes[offer.node].inputs.entry(offer.key).or_default();
        slot.producer = producer.cloned().or(slot.producer.take());
        match slot.items.iter_mut().find(|(item, _)| *item == offer.item) {
            Some((_, count)) => *count += 1,
            None => {
                slot.items.reserve_exact(1);
                slot.items.push((offer.item, 1));
                self.summon(&id);
            }
        }
    }

    pub fn withdraw(&mut self, offer: Offer) {
        let id = self.taker(&offer);
        let inputs = &mut self.nodes[offer.node].inputs;
        let Some(slot) = inputs.get_mut(&offer.key) else { return };
        let Some(at) = slot.items.iter().position(|(item, _)| *item == offer.item) else { return };
        slot.items[at].1 -= 1;
        if slot.items[at].1 == 0 {
            slot.items.remove(at);
            if slot.items.is_empty() {
                inputs.remove(&offer.key);
            }
            self.suspect(&id);
        }
    }

    /// Has the job checked, and gives it so that more can be asked of the check.
    pub fn suspect(&mut self, id: &JobId) -> Option<&mut Job> {
        let job = self.jobs.get_mut(id)?;
        match &mut job.status {
            Status::Settled => {
                job.status = Status::Waiting;
                self.nodes[id.node].busy += 1;
                self.queue.push_back(id.clone());
            }
            Status::Taken { again, .. } => *again = true,
            Status::Waiting => {}
        }
        Some(job)
    }

    pub fn suspect_all(&mut self, forced: Option<Reason>) {
        let mut all: Vec<JobId> = self.jobs.keys().cloned().collect();
        all.sort_unstable();
        for id in &all {
            if let Some(job) = self.suspect(id) {
                job.forced = forced.clone().or(job.forced.take());
            }
        }
    }

    pub fn suspect_readers(&mut self, topic: &str) {
        for id in self.readers.at(topic).cloned().collect::<Vec<_>>() {
            self.suspect(&id);
        }
    }

    pub fn take(&mut self, task: &Arc<Task>) {
        self.jobs.entry(task.id.clone()).or_default().status =
            Status::Taken { task: task.clone(), again: false };
    }

    /// Ends a job's turn, and says whether it is settled. Its record's products are on offer from now on.
    pub fn give_back(&mut self, id: &JobId) -> bool {
        let Some(job) = self.jobs.get_mut(id) else { return false };
        if matches!(job.status, Status::Taken { again: true, .. }) {
            job.status = Status::Waiting;
            self.queue.push_back(id.clone());
            return false;
        }
        job.status = Status::Settled;
        if let Some(record) =
            job.record.clone().filter(|_| !std::mem::replace(&mut job.offering, true))
        {
            for offer in routes::of_record(&self.shop.clone().project.pipeline, id.node, &record) {
                self.offer(offer, Some(id));
            }
        }
        self.release(id);
        true
    }

    /// Replaces a job's record, and gives the old one. Whatever the difference touches is checked.
    pub fn set_record(&mut self, id: &JobId, new: Option<Arc<Record>>) -> Option<Arc<Record>> {
        let shop = self.shop.clone();
        let pipeline = &shop.project.pipeline;
        let job = self.jobs.get_mut(id)?;
        let (old, offering) = (std::mem::replace(&mut job.record, new.clone()), job.offering);
        let offers = |record: &Option<Arc<Record>>| {
            let offered = record.as_ref().filter(|_| offering);
            offered.map(|record| routes::of_record(pipeline, id.node, record)).unwrap_or_default()
        };
        let withdrawn = offers(&old);
        for offer in &withdrawn {
            if let Some(slot) = self.nodes[offer.node].inputs.get_mut(&offer.key) {
                slot.producer.take_if(|producer| producer == id);
            }
        }
        // Offering first keeps an unchanged item from ever being absent.
        offers(&new).into_iter().for_each(|offer| self.offer(offer, Some(id)));
        withdrawn.into_iter().for_each(|offer| self.withdraw(offer));
        old.iter().for_each(|record| self.index(id, record, false));
        new.iter().for_each(|record| self.index(id, record, true));

        let stage = pipeline.stage_of(id.node);
        if stage.fed.is_some() {
            let failed = |record: &Option<Arc<Record>>| {
                record.as_ref().is_some_and(|r| r.failed_in.is_some())
            };
            let keys: Vec<Key> = match pipeline.nodes[id.node].gathers {
                true if failed(&old) || failed(&new) => {
                    self.nodes[id.node].inputs.keys().cloned().collect()
                }
                true => Vec::new(),
                false => vec![id.key.clone()],
            };
            keys.iter().for_each(|key| self.suspect_readers(&texture_topic(&stage.name, key)));
        }
        old
    }

    /// How the texture `key` has come out of the stage so far.
    pub fn finished(&self, stage: &str, key: &Key) -> Finished {
        let Some(stage) = self.pipeline().stage_named(stage) else { return Finished::Missing };
        let last = self.record(&JobId { node: stage.nodes[1], key: key.clone() });
        let product = last.and_then(|record| record.products.iter().find(|(made, _)| made == key));
        if let Some(Content::Asset { hash, layout: Some(layout) }) =
            product.map(|(_, item)| &item.content)
        {
            return Finished::Ready { hash: *hash, layout: *layout };
        }
        let reached = self
            .chain(stage.nodes[0], key)
            .filter(|id| self.nodes[id.node].inputs.contains_key(key));
        let failed = reached.last().is_some_and(|id| self.failing.contains(&id));
        if failed { Finished::Failed } else { Finished::Missing }
    }

    fn pipeline(&self) -> &Pipeline {
        &self.shop.project.pipeline
    }

    fn taker(&self, offer: &Offer) -> JobId {
        self.job_for(offer.node, &offer.key)
    }

    fn job_for(&self, node: NodeId, key: &Key) -> JobId {
        JobId {
            node,
            key: if self.pipeline().nodes[node].gathers { Key::default() } else { key.clone() },
        }
    }

    /// The jobs that the asset `key` goes through, from `first` to the end of its stage.
    fn chain(&self, first: NodeId, key: &Key) -> impl Iterator<Item = JobId> {
        let nodes = std::iter::successors(Some(first), |&node| self.pipeline().nodes[node].next);
        nodes.map(|node| self.job_for(node, key))
    }

    /// Has the job checked, making it first if it is new.
    fn summon(&mut self, id: &JobId) {
        if !self.jobs.contains_key(id) {
            let record = (!self.dormant.is_empty())
                .then(|| self.dormant.remove(&id.name(&self.shop.project)))
                .flatten();
            record.iter().for_each(|record| self.index(id, record, true));
            self.jobs.insert(id.clone(), Job { record, ..Job::default() });
        }
        self.suspect(id);
    }

    fn release(&mut self, id: &JobId) {
        let node = &mut self.nodes[id.node];
        node.busy -= 1;
        self.queue.extend(
            self.jobs.get_mut(id).map(|job| std::mem::take(&mut job.waiters)).unwrap_or_default(),
        );
        if node.busy == 0 {
            self.queue.extend(std::mem::take(&mut node.waiters));
        }
    }

    fn index(&mut self, id: &JobId, record: &Record, present: bool) {
        for fact in &record.trace.facts {
            match fact {
                Fact::Texture { stage, key, .. } => {
                    self.readers.set(&texture_topic(stage, key), id, present)
                }
                Fact::Listing { folder, glob, .. } => {
                    self.readers.set(&listing_topic(folder, glob), id, present)
                }
                _ => fact.path().into_iter().for_each(|path| self.readers.set(path, id, present)),
            }
        }
        record.outputs.iter().for_each(|output| self.writers.set(&output.path, id, present));
        match (record.failed_in, present) {
            (Some(_), true) => drop(self.failing.insert(id.clone())),
            (Some(_), false) => drop(self.failing.remove(id)),
            (None, _) => {}
        }
    }
}
