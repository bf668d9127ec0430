//! The library on small skills of our own. None of them is ever run.

mod cases;
mod compare;
mod reading;
mod skill;
