//! The engine, tested through scenarios. One binary, since each costs a link.

mod bteq;
mod bteq_scripts;
mod cases;
mod errors;
mod etl;
mod faults;
mod gaussdb;
mod generating;
mod lessons;
mod links;
mod own_data;
mod postgresql;
mod privacy;
mod properties;
mod reading;
mod retooling;
mod script;
mod sql;
mod sqlite;
mod tpt;
mod values;
mod views;
mod warehouse;
mod what_if;
