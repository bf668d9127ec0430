//! Rank Agent Skills for a prompt, and predict without a model whether one fires.
//!
//! ```
//! use jeito_core::{Environment, Host, Library};
//! use jeito_route::{Predictor, Router, Verdict};
//!
//! # let project = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/team");
//! let library = Library::discover(Host::Jeito, &Environment::new(project));
//!
//! let best = &Router::new(&library).find("write the reference page for this API endpoint", 5)[0];
//! assert_eq!(library.skills()[best.skill].name, "api-docs");
//!
//! let predictor = Predictor::new(&library.catalog());
//! assert_eq!(predictor.predict("fix my bicycle", best.skill).unwrap().verdict, Verdict::Silent);
//! ```
//!
//! # A tour
//!
//! - A [`Router`] is a search engine: it reads names, descriptions and bodies, and gives [`Match`]es. [`scan`] does
//!   the same for one prompt.
//! - A [`Predictor`] stands in for the model: it sees only the catalog, and gives a [`Prediction`] with a
//!   [`Verdict`].
//! - [`rivals()`] finds each [`Rivalry`] among descriptions, and [`too_broad`] looks at one description.
//!
//! Text is cut into `words`, which a `reader` turns into terms, translating `portuguese` on the way. A prompt
//! becomes a `query` and a skill an `entry`. An `index` shortlists the entries (a `sieve` builds one for a single prompt), and `signals` measures each of
//! those against the query. The shipped `vocabulary` says what a term is worth, and the `model` what a signal is.
//!
//! The crate reads skills' files through [`jeito_core`]. It writes nothing, prints nothing and reads no variable.
#![expect(
    clippy::cast_precision_loss,
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "counts become scores, scores are quantised and hashes are cut, all on purpose"
)]

mod broad;
mod entry;
mod exclusions;
mod foreign;
mod glossary;
mod index;
mod model;
mod portuguese;
mod predictor;
mod query;
mod reader;
mod rivals;
mod router;
mod sieve;
mod signals;
mod vocabulary;
mod words;

pub use broad::too_broad;
pub use predictor::{Prediction, Predictor, Verdict};
pub use rivals::{Rivalry, rivals};
pub use router::{Match, Router, scan};

/// What the programs in `examples` need to make the shipped figures. Not a stable interface.
#[doc(hidden)]
pub mod training {
    pub use crate::model::{Contest, RANKING_WEIGHTS, Shortlisted, TRIGGER_WEIGHTS, Weights};
    pub use crate::vocabulary::{Counts, TOPICS, Topic, encode, is_portuguese, terms};
}
