//! A source as it is written down. A lock is shared, so it holds no absolute path and never names the home folder.

use std::path::{Path, PathBuf};

use jeito_core::{main_checkout, real_path};
use serde::{Deserialize, Serialize};

use crate::links::relative;
use crate::source::Kind;
use crate::{Site, Source};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) kind: Kind,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) source: String,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub(crate) reference: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) path: String,
}

impl Origin {
    /// With the address as it is, for a file that stays on this machine.
    pub(crate) fn verbatim(source: &Source) -> Self {
        Self {
            kind: source.kind,
            source: source.address.clone(),
            reference: source.reference.clone(),
            path: source.path.clone(),
        }
    }

    pub(crate) fn to_source(&self) -> Source {
        Source {
            kind: self.kind,
            address: self.source.clone(),
            reference: self.reference.clone(),
            path: self.path.clone(),
            ..Source::default()
        }
    }

    /// Whether it is a path from the project or from the home folder, as opposed to a URL.
    pub(crate) fn is_local(&self) -> bool {
        ["./", "../", "~/"].iter().any(|start| self.source.starts_with(start))
    }
}

fn spelt(start: &str, path: &Path) -> String {
    format!("{start}{}", path.to_string_lossy().replace('\\', "/"))
}

impl Site {
    /// Where a path that leaves the project starts: in the main checkout, so that it holds in every worktree.
    fn main_root(&self) -> PathBuf {
        let repository = real_path(&self.environment.project_root());
        let inside = self.root.strip_prefix(&repository).ok();
        let main = inside.and_then(|inside| Some(real_path(&main_checkout(&repository)?).join(inside)));
        main.unwrap_or_else(|| self.root.clone())
    }

    pub(crate) fn origin_of(&self, source: &Source) -> Origin {
        let origin = Origin::verbatim(source);
        let Some(path) = source.local_path().map(|path| real_path(&path)) else { return origin };
        let home = self.home.as_ref().filter(|home| path.starts_with(home));
        let main = self.main_root();
        let address = match (path.strip_prefix(&self.root), home) {
            (Ok(inside), _) => spelt("./", inside),
            (_, Some(home)) if !main.starts_with(home) => spelt("~/", &relative(home, &path)),
            // Such a URL is how to name a share that every machine mounts in the same place.
            (_, None) if source.address.starts_with("file://") => return origin,
            _ => spelt("../", &relative(main.parent().unwrap_or(&main), &path)),
        };
        Origin { source: address, ..origin }
    }

    pub(crate) fn source_of(&self, origin: &Origin) -> Source {
        let path = match (origin.source.strip_prefix("~/"), &self.home) {
            (Some(inside), Some(home)) => home.join(inside),
            _ if origin.source.starts_with("../") => self.main_root().join(&origin.source),
            _ if origin.is_local() => self.root.join(&origin.source),
            _ => return origin.to_source(),
        };
        Source {
            address: self.environment.resolve(path).to_string_lossy().into_owned(),
            ..origin.to_source()
        }
    }
}
