//! Telling a client that something has changed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use jeito_core::{Reason, Rule, digest};
use rmcp::model::{
    PromptListChangedNotification, ResourceListChangedNotification, ResourceUpdatedNotification,
    ResourceUpdatedNotificationParam, ServerNotification, ToolListChangedNotification,
};
use tokio::sync::watch;

use crate::extension;
use crate::shelf::Shelf;

pub(crate) const MOST_SUBSCRIPTIONS: usize = 1_000;

/// How often each list has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Versions {
    pub(crate) tools: u64,
    pub(crate) prompts: u64,
    pub(crate) resources: u64,
}

/// The resources that one client follows, each with the digest that it had last, if it could be read.
#[derive(Default)]
pub(crate) struct Subscriptions(Mutex<BTreeMap<String, Option<String>>>);

fn digest_at(shelf: &Shelf, uri: &str) -> Option<String> {
    Some(digest(&extension::bytes(&*shelf.current().ok()?, uri).ok()?))
}

impl Subscriptions {
    pub(crate) fn add(&self, uri: String, skills: &Shelf) -> Result<(), Reason> {
        let digest = digest_at(skills, &uri);
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() >= MOST_SUBSCRIPTIONS {
            return Err(Reason::new(
                Rule::InvalidValue,
                "a client can follow 1,000 resources",
                "unsubscribe from some",
            ));
        }
        known.insert(uri, digest);
        Ok(())
    }

    pub(crate) fn remove(&self, uri: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(uri);
    }

    fn take_changed(&self, skills: &Shelf) -> Vec<String> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let changed = known.iter_mut().filter_map(|(uri, last)| {
            let now = digest_at(skills, uri);
            (std::mem::replace(last, now) != *last).then(|| uri.clone())
        });
        changed.collect()
    }
}

/// The changes that one client has yet to hear of.
pub(crate) struct Feed {
    shelf: Arc<Shelf>,
    subscriptions: Arc<Subscriptions>,
    versions: watch::Receiver<Versions>,
    told: Versions,
}

impl Feed {
    pub(crate) fn new(shelf: Arc<Shelf>, subscriptions: Arc<Subscriptions>) -> Self {
        let mut versions = shelf.versions.subscribe();
        let told = *versions.borrow_and_update();
        Self { shelf, subscriptions, versions, told }
    }

    /// Waits for a change. Those that a slow client missed come as one.
    pub(crate) async fn next(&mut self) -> Vec<ServerNotification> {
        // The shelf holds the sender, so this cannot fail.
        _ = self.versions.changed().await;
        let now = *self.versions.borrow_and_update();
        let told = std::mem::replace(&mut self.told, now);
        let lists = [
            (now.tools != told.tools, ToolListChangedNotification::default().into()),
            (now.prompts != told.prompts, PromptListChangedNotification::default().into()),
            (now.resources != told.resources, ResourceListChangedNotification::default().into()),
        ];
        let (skills, subscriptions) = (self.shelf.clone(), self.subscriptions.clone());
        let changed = tokio::task::spawn_blocking(move || subscriptions.take_changed(&skills))
            .await
            .unwrap_or_default();
        let updates = changed
            .into_iter()
            .map(|uri| ResourceUpdatedNotification::new(ResourceUpdatedNotificationParam::new(uri)).into());
        lists
            .into_iter()
            .filter_map(|(has_changed, notice)| has_changed.then_some(notice))
            .chain(updates)
            .collect()
    }
}
