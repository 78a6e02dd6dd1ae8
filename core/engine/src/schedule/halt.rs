//! Ending a run before its jobs have: on a stop, a reload or a hang.

use std::time::{Duration, Instant};

use super::{Ending, Engine, Message};

/// How long a job has to stop once it is asked to, before it counts as hung.
pub const GRACE: Duration = Duration::from_secs(1);

impl Engine {
    /// Fails a job that is past its timeout and does not stop, and says whether there was one.
    pub(super) fn blame_hang(&mut self) -> bool {
        let shop = self.shop.clone();
        let mut running = shop.benches.iter().filter_map(|bench| bench.lock().clone());
        let hung = running.find(|(task, start)| {
            start.elapsed() > shop.project.pipeline.stage_of(task.id.node).timeout + GRACE
        });
        let Some((task, _)) = hung else { return false };
        let record = task.record_of_hang(&shop);
        record.errors().for_each(|report| self.tell(report.clone().into()));
        self.keep_record(&task.id, record);
        self.running -= 1;
        true
    }

    /// Lets the running jobs stop, and leaves the state ready for the next process.
    pub(super) fn wind_down(&mut self, ending: Ending) -> Ending {
        self.run.stopper.stop();
        let deadline = Instant::now() + GRACE / 2;
        while let Some(message) =
            (self.running > 0).then(|| self.inbox.recv_deadline(deadline).ok()).flatten()
        {
            if let Message::Returned(all) = message {
                self.running = self.running.saturating_sub(all.len());
            }
        }
        self.held.clear();
        // The next process would take these failures for ones that have been told.
        for report in std::mem::take(&mut self.untold)
            .into_values()
            .flatten()
            .filter(|_| ending == Ending::Restart)
        {
            self.tell(report.into());
        }
        self.ledger.flush();
        ending
    }
}
