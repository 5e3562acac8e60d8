//! The syntax tree. Names in it are as written; `catalog` and `Expr::bind` resolve them.

mod alteration;
mod catalog;
mod derivation;
mod expression;
mod index;
mod name;
mod query;
mod sequence;
mod statement;
mod table;
mod unchecked;
mod write;

pub use alteration::*;
pub use catalog::*;
pub use derivation::*;
pub use expression::*;
pub use index::*;
pub use name::*;
pub use query::*;
pub use sequence::*;
pub use statement::*;
pub use table::*;
pub use unchecked::*;
pub use write::*;
