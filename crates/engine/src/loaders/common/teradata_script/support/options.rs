//! The options of `.BEGIN` that MultiLoad and TPump share.

use crate::Result;
use crate::loaders::common::teradata_cursor::Cursor;
use crate::loaders::common::teradata_load::ErrorLimit;

/// Parses the `count [percent]` after ERRLIMIT. A count of 0 is no limit.
pub fn parse_error_limit(cursor: &mut Cursor<'_>) -> Result<ErrorLimit> {
    let count = cursor.parse_integer()?;
    Ok(match cursor.consume_integer() {
        Some(percent) => ErrorLimit::Percent { min_sent_count: count, percent },
        None if count == 0 => ErrorLimit::Unlimited,
        None => ErrorLimit::Exceeded(count),
    })
}

/// Skips an option that has no effect on a load. Returns an error if the next one is unknown.
pub fn skip_session_option(cursor: &mut Cursor<'_>) -> Result<()> {
    if cursor.consume_any(&["TENACITY", "SLEEP"]) {
        return cursor.parse_integer().map(drop);
    }
    if cursor.consume_keywords("DATAENCRYPTION") {
        return cursor.parse_name("ON or OFF").map(drop);
    }
    if !cursor.consume_keywords("NOTIFY") {
        return Err(cursor.build_syntax_error("an option such as SESSIONS or ERRLIMIT, or `;` to end the command"));
    }
    cursor.parse_name("OFF, LOW, MEDIUM or HIGH")?;
    if cursor.consume_any(&["EXIT", "EXIT64", "EXITEON"]) {
        cursor.parse_path()?;
    }
    cursor.consume_any(&["MSG", "TEXT", "QUEUE"]);
    cursor.consume_string();
    Ok(())
}
