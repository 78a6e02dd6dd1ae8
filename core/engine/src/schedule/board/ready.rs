//! Which job can go next. One waits only for the jobs that can still change its input or its
//! textures, so there is no barrier but a gather's.

use std::sync::Arc;

use psxmill_sdk::Usage;

use super::{Board, Next, Slot, Status};
use crate::{
    config::NodeId,
    job::{JobId, Task},
    state::{Content, Item, Key, Placing, Role, texture_key},
};

enum Blocker {
    Job(JobId),
    Node(NodeId),
}

impl Board {
    /// The next job that waits for nothing.
    pub fn next(&mut self) -> Option<Next> {
        while let Some(id) = self.queue.pop_front() {
            let inputs = self.inputs_of(&id);
            match self.blocker(&id, &inputs) {
                Some(Blocker::Node(node)) => self.nodes[node].waiters.push(id),
                Some(Blocker::Job(other)) => self.jobs.entry(other).or_default().waiters.push(id),
                None if self.has_input(&id) => {
                    return Some(Next::Check(Box::new(self.task(id, inputs))));
                }
                None => {
                    let record = self.set_record(&id, None);
                    self.release(&id);
                    self.jobs.remove(&id);
                    return Some(Next::Retired(id, record));
                }
            }
        }
        None
    }

    /// Empty for a gather that cannot go yet, so that waiting costs nothing.
    fn inputs_of(&self, id: &JobId) -> Vec<(Key, Arc<Item>)> {
        let inputs = &self.nodes[id.node].inputs;
        if !self.pipeline().nodes[id.node].gathers {
            return inputs.get(&id.key).map(|slot| self.candidates(id, slot)).unwrap_or_default();
        }
        if self.busy_ancestor(id.node).is_some() {
            return Vec::new();
        }
        let mut all: Vec<_> =
            inputs.iter().map(|(key, slot)| (key.clone(), slot.items[0].0.clone())).collect();
        all.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        all
    }

    /// One item for each source on offer, best first, each with all that is asked of any.
    fn candidates(&self, id: &JobId, slot: &Slot) -> Vec<(Key, Arc<Item>)> {
        if let [(item, _)] = &slot.items[..] {
            return vec![(id.key.clone(), item.clone())];
        }
        let stage = self.pipeline().stage_of(id.node);
        let usage = slot.items.iter().map(|(item, _)| item.usage).fold(Usage::NONE, Usage::or);
        let placing = slot.items.iter().map(|(item, _)| item.placing).max_by_key(Placing::rank);
        let merged =
            |item| Item { usage, placing: placing.unwrap_or_default(), ..Item::clone(item) };
        let mut items: Vec<Item> = slot.items.iter().map(|(item, _)| merged(item)).collect();
        items.sort_by_cached_key(|item| {
            (stage.rank(item), item.name.source.clone(), item.name.key())
        });
        items.dedup_by(|later, first| later.name.source == first.name.source);
        // One that is sure to exist leaves the worse ones no part to play.
        let is_sure = |item: &&Item| item.content != Content::Source(Role::Texture);
        let worst = items.iter().find(is_sure).map_or(u8::MAX, |item| stage.rank(item));
        items.retain(|item| stage.rank(item) <= worst);
        items.into_iter().map(|item| (id.key.clone(), Arc::new(item))).collect()
    }

    fn blocker(&self, id: &JobId, inputs: &[(Key, Arc<Item>)]) -> Option<Blocker> {
        self.upstream_blocker(id).or_else(|| {
            let mut needs = inputs.iter().flat_map(|(_, item)| &item.needs);
            needs.find_map(|need| {
                let first = self.pipeline().stage_named(&need.stage)?.nodes[0];
                self.chain(first, &texture_key(&need.name)).find_map(|id| self.unsettled(&id))
            })
        })
    }

    /// What can still change the input of job `id`.
    fn upstream_blocker(&self, id: &JobId) -> Option<Blocker> {
        let (node, stage) = (&self.pipeline().nodes[id.node], self.pipeline().stage_of(id.node));
        let slot = self.nodes[id.node].inputs.get(&id.key);
        // Models that are still being read may change what is asked of a texture, unless all
        // ask the same, that is all that can be asked, and one of them is done.
        let is_undecided = node.number == 0
            && stage.fed.as_ref().is_some_and(|fed| {
                let items =
                    slot.iter().filter(|slot| slot.producer.is_some()).flat_map(|slot| &slot.items);
                let mut requests =
                    items.map(|(item, _)| item.usage).filter(|usage| *usage != Usage::NONE);
                !(requests.next().is_some_and(|usage| usage.has(fed.usage))
                    && requests.next().is_none())
            });
        if node.gathers || is_undecided {
            return self.busy_ancestor(id.node).map(Blocker::Node);
        }
        self.unsettled(slot?.producer.as_ref()?)
    }

    /// Job `id` if it is not settled, or else what can still unsettle it.
    fn unsettled(&self, id: &JobId) -> Option<Blocker> {
        match self.jobs.get(id)?.status {
            Status::Settled => self.upstream_blocker(id),
            _ => Some(Blocker::Job(id.clone())),
        }
    }

    fn busy_ancestor(&self, node: NodeId) -> Option<NodeId> {
        self.pipeline().nodes[node]
            .ancestors
            .iter()
            .copied()
            .find(|&node| self.nodes[node].busy > 0)
    }

    fn task(&mut self, id: JobId, inputs: Vec<(Key, Arc<Item>)>) -> Task {
        let mut task = Task::new(id, inputs);
        for need in task.inputs.iter().flat_map(|(_, item)| &item.needs) {
            let key = texture_key(&need.name);
            task.textures
                .insert((need.stage.clone(), key.clone()), self.finished(&need.stage, &key));
        }
        let stage = self.pipeline().stage_of(task.id.node);
        if stage.fed.is_some() && task.id.node == stage.nodes[0] {
            let last = JobId { node: stage.nodes[1], key: task.id.key.clone() };
            let record =
                self.record(&last).or_else(|| self.dormant.get(&last.name(&self.shop.project)));
            task.written = record.cloned();
        }
        let job = self.jobs.entry(task.id.clone()).or_default();
        (task.previous, task.forced) = (job.record.clone(), job.forced.take());
        task.doubts_stamps = std::mem::take(&mut job.doubts_stamps);
        task
    }
}
