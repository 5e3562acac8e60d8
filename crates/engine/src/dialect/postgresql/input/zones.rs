//! Time zones: numeric offsets, IANA names, POSIX specifications and the abbreviations of the default set.
//!
//! Every offset here is in seconds east of UTC.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use jiff::Timestamp;
use jiff::civil::{DateTime, Weekday, date};
use jiff::tz::{AmbiguousOffset, TimeZone};

use super::{consume_char, consume_digits, consume_integer, consume_while};
use crate::types::calendar::{DAYS_PER_CYCLE, Instant, MICROSECONDS_PER_SECOND};
use crate::types::{DateSettings, Value, ViolationKind, read_zone_data};

/// The abbreviations of standard times, by their offset in minutes.
#[rustfmt::skip]
const STANDARD_ABBREVIATIONS: &[(i16, &str)] = &[
    (0, "ZULU Z WET UTC UT UCT GMT"), (-600, "HST TAHT"), (-570, "MART"), (-540, "AKST GAMT"), (-480, "PST"),
    (-420, "MST"), (-360, "CST GALT"), (-300, "ACT COT EST PET"), (-240, "AMT AST BOT"), (-210, "NFT NST"),
    (-180, "BRA BRT GFT PMST UYT WGT"), (-120, "FNT"), (-60, "AZOT EGT"), (60, "CET MET MEZ WAT"),
    (120, "EET IST SAST"), (180, "EAT FET"), (210, "IRT"), (240, "MUT RET SCT"), (270, "AFT"),
    (300, "MVT PKT TFT TJT UZT"), (345, "NPT"), (360, "ALMT BDT BTT XJT"), (390, "MMT"), (420, "CXT ICT WAST"),
    (480, "AWST BNT BORT CCT HKT MYT PHT"), (525, "ACWST"), (540, "JAYT JST KST PWT"), (570, "ACST CAST"),
    (600, "AEST CHUT DDUT LIGT MPT PGT TRUT YAPT"), (630, "LHST"), (660, "PONT VUT"),
    (720, "FJT GILT MHT NZST NZT TVT WAKT WFT"), (765, "CHAST"), (780, "TOT"),
];

#[rustfmt::skip]
const DAYLIGHT_ABBREVIATIONS: &[(i16, &str)] = &[
    (-480, "AKDT"), (-420, "PDT"), (-360, "MDT"), (-300, "CDT"), (-240, "EDT"), (-180, "ADT CLST PYST"), (-150, "NDT"),
    (-120, "BRST PMDT UYST WGST"), (-60, "FNST"), (0, "EGST AZOST"), (60, "BST WETDST"),
    (120, "BDST CEST CETDST MEST MESZ METDST"), (180, "EEST EETDST IDT"), (240, "MSD"), (300, "MUST"),
    (360, "KGST PKST UZST YEKST"), (420, "ALMST"), (480, "WADT"), (540, "AWSST ULAST WDT"), (600, "KDT"),
    (630, "ACDT ACSST CADT SADT"), (660, "AEDT AESST"), (780, "FJST NZDT"), (825, "CHADT"),
];

/// The abbreviations whose offset has changed, by the zone whose history defines them.
#[rustfmt::skip]
const HISTORICAL_ABBREVIATIONS: &[(&str, &str)] = &[
    ("America/Argentina/Buenos_Aires", "ARST ART"), ("America/Asuncion", "PYT"), ("America/Caracas", "VET"),
    ("America/Guyana", "GYT"), ("America/Santiago", "CLT"), ("Antarctica/Davis", "DAVT"), ("Antarctica/Mawson", "MAWT"),
    ("Asia/Anadyr", "ANAST ANAT"), ("Asia/Ashgabat", "TMT"), ("Asia/Baku", "AZST AZT"), ("Asia/Bishkek", "KGT"),
    ("Asia/Colombo", "LKT"), ("Asia/Irkutsk", "IRKST IRKT"), ("Asia/Kamchatka", "PETST PETT"),
    ("Asia/Krasnoyarsk", "KRAST KRAT"), ("Asia/Magadan", "MAGST MAGT"), ("Asia/Novosibirsk", "NOVST NOVT"),
    ("Asia/Omsk", "OMSST OMST"), ("Asia/Singapore", "SGT"), ("Asia/Tbilisi", "GEST GET"), ("Asia/Ulaanbaatar", "ULAT"),
    ("Asia/Vladivostok", "VLAST VLAT"), ("Asia/Yakutsk", "YAKST YAKT"), ("Asia/Yekaterinburg", "YEKT"),
    ("Asia/Yerevan", "AMST"), ("Atlantic/Stanley", "FKST FKT"), ("Australia/Lord_Howe", "LHDT"),
    ("Europe/Moscow", "MSK"), ("Europe/Volgograd", "VOLT"), ("Indian/Chagos", "IOT"), ("Pacific/Easter", "EASST EAST"),
    ("Pacific/Fakaofo", "TKT"), ("Pacific/Kiritimati", "LINT"), ("Pacific/Kosrae", "KOST"), ("Pacific/Niue", "NUT"),
    ("Pacific/Rarotonga", "CKT"),
];

/// The seconds from 1970 to 2000.
const UNIX_SECONDS_AT_EPOCH: i64 = 946_684_800;
/// The years 1800 and 2040. No zone has a transition before the first, and after the second they only repeat.
const HISTORY_START: Timestamp = Timestamp::constant(-5_364_662_400, 0);
const HISTORY_END: Timestamp = Timestamp::constant(2_208_988_800, 0);

thread_local! {
    /// The IANA zones that were found, so it has no more entries than the database has zones.
    static LOADED_ZONES: RefCell<Vec<(String, Rc<Zone>)>> = const { RefCell::new(Vec::new()) };
}

pub enum Zone {
    Fixed(i64),
    /// A POSIX zone without dates, which changes on the dates of the United States.
    Seasonal {
        standard_offset: i64,
        daylight_offset: i64,
    },
    Rules {
        rules: TimeZone,
        history: OnceCell<Vec<Period>>,
    },
}

/// The time from one of a zone's transitions to the next.
pub struct Period {
    start: Timestamp,
    offset: i64,
    is_daylight: bool,
    abbreviation: String,
}

/// A zone that a value names, directly or by an abbreviation.
pub struct ZoneReference<'a> {
    zone: Rc<Zone>,
    abbreviation: Option<&'a str>,
}

pub enum Abbreviation<'a> {
    Standard(i64),
    Daylight(i64),
    Historical(ZoneReference<'a>),
}

/// Parses the part of an offset after its sign: `H`, `HMM`, `H:M` or `H:M:S`.
pub fn parse_offset(is_negative: bool, text: &str) -> Result<i64, ViolationKind> {
    let mut rest = text;
    let mut parts = [0; 3];
    for (index, part) in parts.iter_mut().enumerate() {
        if index == 0 || consume_char(&mut rest, ':') {
            *part = consume_integer::<i64>(&mut rest).ok_or(ViolationKind::ZoneOutOfRange)?;
        }
    }
    if rest.is_empty() && text.len() > 2 && !text.contains(':') {
        parts = [parts[0] / 100, parts[0] % 100, 0];
    }
    let [hours @ 0..16, minutes @ 0..60, seconds @ 0..60] = parts else { return Err(ViolationKind::ZoneOutOfRange) };
    rest.is_empty().ok_or(ViolationKind::InvalidDate)?;
    Ok(((hours * 60 + minutes) * 60 + seconds) * if is_negative { -1 } else { 1 })
}

/// An abbreviation that the session's zone has used takes precedence over the default set.
pub fn find_abbreviation(word: &str, settings: DateSettings) -> Option<Abbreviation<'_>> {
    fn find_entry<T: Copy>(table: &[(T, &str)], word: &str) -> Option<T> {
        let is_listed = |names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(word));
        table.iter().find(|(_, names)| is_listed(names)).map(|(meaning, _)| *meaning)
    }
    let refer_to = |zone| Abbreviation::Historical(ZoneReference { zone, abbreviation: Some(word) });
    if let Some(zone) = settings.zone_name.and_then(find_zone)
        && let Some(first) = zone.iter_periods_named(word).next()
    {
        return Some(match first.is_daylight {
            _ if zone.iter_periods_named(word).any(|period| period.offset != first.offset) => refer_to(zone.clone()),
            true => Abbreviation::Daylight(first.offset),
            false => Abbreviation::Standard(first.offset),
        });
    }
    let to_seconds = |minutes: i16| 60 * i64::from(minutes);
    (find_entry(STANDARD_ABBREVIATIONS, word).map(to_seconds).map(Abbreviation::Standard))
        .or_else(|| find_entry(DAYLIGHT_ABBREVIATIONS, word).map(to_seconds).map(Abbreviation::Daylight))
        .or_else(|| find_entry(HISTORICAL_ABBREVIATIONS, word).and_then(find_zone).map(refer_to))
}

/// Converts the local time `instant` in `zone` to UTC, or else the reverse. `zone` is a name or an interval east of UTC.
/// `None` if there is no such zone.
pub fn convert_time_zone(
    instant: Instant,
    zone: &Value<'_>,
    is_local: bool,
    settings: DateSettings,
) -> Option<Instant> {
    let name = zone.to_string();
    let reference: ZoneReference<'_> = match (zone.as_interval(), find_abbreviation(&name, settings)) {
        (Some(interval), _) => Rc::new(Zone::Fixed(interval.microseconds / 1_000_000)).into(),
        (_, Some(Abbreviation::Standard(offset) | Abbreviation::Daylight(offset))) => {
            Rc::new(Zone::Fixed(offset)).into()
        }
        (_, Some(Abbreviation::Historical(reference))) => reference,
        (None, None) => find_zone(&name)?.into(),
    };
    Some(match reference.abbreviation {
        _ if !instant.is_finite() => instant,
        _ if is_local => add_seconds(instant, -reference.get_offset(instant)),
        Some(_) => add_seconds(instant, reference.get_offset(instant)),
        None => add_seconds(instant, reference.zone.get_offset_at(instant)),
    })
}

/// Finds a zone by its IANA name, ignoring case, or else by its POSIX specification.
pub fn find_zone(name: &str) -> Option<Rc<Zone>> {
    let loaded = LOADED_ZONES.with_borrow(|zones| {
        zones.iter().find(|(loaded_name, _)| loaded_name.eq_ignore_ascii_case(name)).map(|(_, zone)| zone.clone())
    });
    loaded.or_else(|| load_zone(name)).or_else(|| parse_posix_zone(name).map(Rc::new))
}

fn load_zone(name: &str) -> Option<Rc<Zone>> {
    // Testing the characters first spares the page a download for most text that is no zone.
    let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"/_+-".contains(&byte);
    name.bytes().all(is_name_byte).then_some(())?;
    let rules = TimeZone::tzif(name, &read_zone_data(name)?).ok()?;
    let zone = Rc::new(Zone::Rules { rules, history: OnceCell::new() });
    LOADED_ZONES.with_borrow_mut(|zones| zones.push((name.into(), zone.clone())));
    Some(zone)
}

/// Parses a zone such as `UTC+3` or `EST5EDT`. POSIX counts hours west of UTC.
fn parse_posix_zone(text: &str) -> Option<Zone> {
    fn consume_name<'a>(rest: &mut &'a str) -> &'a str {
        if let Some((name, after)) = rest.strip_prefix('<').and_then(|bracketed| bracketed.split_once('>')) {
            *rest = after;
            return name;
        }
        consume_while(rest, |byte| !byte.is_ascii_digit() && !b",+-".contains(&byte))
    }
    fn consume_offset(rest: &mut &str) -> Option<i64> {
        let sign = if rest.starts_with('-') { 1 } else { -1 };
        *rest = rest.trim_prefix(['+', '-']);
        let mut seconds = 0;
        for (unit, max_value) in [(3_600, 167), (60, 59), (1, 60)] {
            if unit == 3_600 || consume_char(rest, ':') {
                seconds += unit * consume_digits(rest).parse::<i64>().ok().filter(|number| *number <= max_value)?;
            }
        }
        Some(sign * seconds)
    }
    if text.contains(',') {
        return Some(Zone::Rules { rules: TimeZone::posix(text).ok()?, history: OnceCell::new() });
    }
    let mut rest = text;
    consume_name(&mut rest);
    let standard_offset = consume_offset(&mut rest)?;
    if rest.is_empty() {
        return Some(Zone::Fixed(standard_offset));
    }
    (!consume_name(&mut rest).is_empty()).then_some(())?;
    let daylight_offset = if rest.is_empty() { standard_offset + 3_600 } else { consume_offset(&mut rest)? };
    rest.is_empty().then_some(Zone::Seasonal { standard_offset, daylight_offset })
}

/// Moves `instant` into the years 1 to 9999 by whole calendar cycles, which changes no zone's offset.
fn to_equivalent_datetime(instant: Instant) -> DateTime {
    const YEAR_400: i64 = -4 * DAYS_PER_CYCLE;
    const YEAR_9200: i64 = 18 * DAYS_PER_CYCLE;
    let (day_number, time) = instant.split_day();
    let in_range = match day_number {
        ..YEAR_400 => YEAR_400 + day_number.rem_euclid(DAYS_PER_CYCLE),
        YEAR_9200.. => YEAR_9200 + day_number.rem_euclid(DAYS_PER_CYCLE),
        _ => day_number,
    };
    Instant::new(in_range, time).to_datetime().unwrap_or_default()
}

fn add_seconds(instant: Instant, seconds: i64) -> Instant {
    Instant(instant.0 + i128::from(seconds * MICROSECONDS_PER_SECOND))
}

fn to_timestamp(instant: Instant) -> Timestamp {
    let seconds = Instant::from(to_equivalent_datetime(instant)).0.div_euclid(MICROSECONDS_PER_SECOND.into());
    Timestamp::from_second(seconds as i64 + UNIX_SECONDS_AT_EPOCH).unwrap_or_default()
}

impl Zone {
    /// The offset at the local time `local`. A skipped time has the offset before the transition, and a repeated time
    /// the offset after it.
    pub(super) fn get_offset(&self, local: Instant) -> i64 {
        match *self {
            Self::Fixed(offset) => offset,
            Self::Seasonal { standard_offset, daylight_offset } => {
                let local = to_equivalent_datetime(local);
                let find_transition = |month, ordinal, shift| {
                    let sunday = date(local.year(), month, 1).nth_weekday_of_month(ordinal, Weekday::Sunday);
                    add_seconds(sunday.unwrap_or_default().at(2, 0, 0, 0).into(), shift)
                };
                let saving = daylight_offset - standard_offset;
                let summer = find_transition(3, 2, saving)..find_transition(11, 1, -saving);
                if summer.contains(&local.into()) { daylight_offset } else { standard_offset }
            }
            Self::Rules { ref rules, .. } => {
                let (AmbiguousOffset::Unambiguous { offset }
                | AmbiguousOffset::Gap { before: offset, .. }
                | AmbiguousOffset::Fold { after: offset, .. }) =
                    rules.to_ambiguous_timestamp(to_equivalent_datetime(local)).offset();
                offset.seconds().into()
            }
        }
    }

    /// The offset at the UTC time `instant`.
    pub(super) fn get_offset_at(&self, instant: Instant) -> i64 {
        match self {
            Self::Rules { rules, .. } => rules.to_offset(to_timestamp(instant)).seconds().into(),
            _ => self.get_offset(add_seconds(instant, self.get_offset(instant))),
        }
    }

    fn list_periods(&self) -> &[Period] {
        let Self::Rules { rules, history } = self else { return &[] };
        history.get_or_init(|| {
            let transitions = rules.following(HISTORY_START);
            let starts = transitions.map(|transition| transition.timestamp()).take_while(|start| *start < HISTORY_END);
            let build_period = |start| {
                let info = rules.to_offset_info(start);
                Period {
                    start,
                    offset: info.offset().seconds().into(),
                    is_daylight: info.dst().is_dst(),
                    abbreviation: info.abbreviation().into(),
                }
            };
            [Timestamp::MIN].into_iter().chain(starts).map(build_period).collect()
        })
    }

    fn iter_periods_named(&self, abbreviation: &str) -> impl DoubleEndedIterator<Item = &Period> {
        self.list_periods().iter().filter(move |period| period.abbreviation.eq_ignore_ascii_case(abbreviation))
    }
}

impl From<Rc<Zone>> for ZoneReference<'_> {
    fn from(zone: Rc<Zone>) -> Self {
        Self { zone, abbreviation: None }
    }
}

impl ZoneReference<'_> {
    /// Whether a time in this zone is invalid without a date, because the zone has had several offsets.
    pub fn needs_date(&self) -> bool {
        let has_several_offsets = match *self.zone {
            Zone::Seasonal { standard_offset, daylight_offset } => standard_offset != daylight_offset,
            _ => self.zone.list_periods().array_windows().any(|[before, after]| before.offset != after.offset),
        };
        has_several_offsets && self.abbreviation.is_none()
    }

    /// The offset at the local time `local`. An abbreviation has its latest meaning until then, or else its first.
    pub fn get_offset(&self, local: Instant) -> i64 {
        let zone_offset = self.zone.get_offset(local);
        let Some(abbreviation) = self.abbreviation else { return zone_offset };
        let timestamp = to_timestamp(add_seconds(local, -zone_offset));
        let latest = self.zone.iter_periods_named(abbreviation).rfind(|period| period.start <= timestamp);
        latest.or(self.zone.iter_periods_named(abbreviation).next()).map_or(zone_offset, |period| period.offset)
    }
}
