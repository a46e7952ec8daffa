//! One copy of each text, as many rows have the same.

use std::collections::HashSet;
use std::sync::Arc;

#[derive(Default)]
pub struct SharedTexts(HashSet<Arc<str>>);

impl SharedTexts {
    pub fn has(&self, text: &str) -> bool {
        self.0.contains(text)
    }

    pub fn share(&mut self, text: &str) -> Arc<str> {
        self.0.get(text).cloned().unwrap_or_else(|| {
            let new: Arc<str> = text.into();
            self.0.insert(new.clone());
            new
        })
    }
}
