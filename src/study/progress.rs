//! How far a sweep has got, counted over all its stages.

#[derive(Clone, Copy, Default)]
pub struct Done {
    pub runs: usize,
    /// Those of them that a journal had already.
    pub resumed: usize,
    /// The shares that are done of the runs under way, added up.
    pub under_way: f64,
    /// The most that there will be.
    pub of: usize,
}

/// Adds up the progress of sweeps that follow each other.
pub struct Stages<F> {
    listener: F,
    /// All the stages before the one under way, and the same with that one as it last stood.
    before: Done,
    so_far: Done,
    /// The runs of the stages that have yet to begin.
    to_come: usize,
}

impl<F: FnMut(Done)> Stages<F> {
    pub fn new(to_come: usize, listener: F) -> Self {
        Stages { listener, before: Done::default(), so_far: Done::default(), to_come }
    }

    /// The next stage has so many `runs`.
    pub fn begin_next(&mut self, runs: usize) {
        self.before = self.so_far;
        self.to_come = self.to_come.saturating_sub(runs);
    }

    pub fn advance(&mut self, stage: Done) {
        self.so_far = Done {
            runs: self.before.runs + stage.runs,
            resumed: self.before.resumed + stage.resumed,
            under_way: stage.under_way,
            of: self.before.runs + stage.of + self.to_come,
        };
        (self.listener)(self.so_far);
    }
}
