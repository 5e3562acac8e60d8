//! INET, CIDR and MACADDR.
//!
//! `std::net` parses only the hexadecimal part of IPv6, because PostgreSQL also takes abbreviated and zero-padded IPv4.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::{Encoding, InputError, consume_char, skip_whitespace};
use crate::types::ViolationKind;

/// The bits of an address, starting at the most significant one in both families, and the length of its network prefix.
type Network = (u128, u32);

pub fn parse_address(text: &str, is_cidr: bool) -> Result<Encoding, InputError> {
    let is_ipv6 = text.contains(':');
    let (address_text, prefix_text) = text.split_once('/').map_or((text, None), |(left, right)| (left, Some(right)));
    let network =
        if is_ipv6 { parse_ipv6(address_text, prefix_text) } else { parse_ipv4(address_text, prefix_text, is_cidr) };
    let (address, prefix_length) = network.ok_or(ViolationKind::InvalidValue)?;
    let host_bits = address & u128::MAX.unbounded_shr(prefix_length);
    if is_cidr && host_bits != 0 {
        let error = InputError::new(ViolationKind::InvalidValue, format!("invalid cidr value: \"{text}\""));
        return Err(error.with_detail("Value has bits set to right of mask."));
    }
    let mut canonical = match address {
        _ if !is_ipv6 => Ipv4Addr::from_bits((address >> 96) as u32).to_string(),
        0x1_0000..=0xFFFF_FFFF => format!("::{}", Ipv4Addr::from_bits(address as u32)),
        _ => Ipv6Addr::from_bits(address).to_string(),
    };
    if is_cidr || prefix_length != if is_ipv6 { 128 } else { 32 } {
        canonical += &format!("/{prefix_length}");
    }
    let network_bytes = (address ^ host_bits).to_be_bytes();
    Ok((canonical, [&[is_ipv6.into()][..], &network_bytes, &[prefix_length as u8], &host_bits.to_be_bytes()].concat()))
}

/// Parses an unsigned decimal number up to `max_value`.
fn parse_bounded(digits: &str, max_value: u8) -> Option<u8> {
    digits.parse().ok().filter(|number| *number <= max_value && !digits.starts_with('+'))
}

/// Pads up to four `octets` with zeros.
fn join_octets(octets: &[u8]) -> Option<u32> {
    let mut padded = [0; 4];
    padded.get_mut(..octets.len())?.copy_from_slice(octets);
    Some(u32::from_be_bytes(padded))
}

fn parse_ipv4(text: &str, prefix_text: Option<&str>, is_cidr: bool) -> Option<Network> {
    let octets: Vec<u8> = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) if is_cidr && !digits.is_empty() => {
            let decode_digit = |digit: Option<&u8>| digit.map_or(Some(0), |&digit| char::from(digit).to_digit(16));
            let decode_pair = |pair: &[u8]| Some((decode_digit(pair.first())? << 4 | decode_digit(pair.get(1))?) as u8);
            digits.as_bytes().chunks(2).map(decode_pair).collect::<Option<_>>()?
        }
        _ => {
            let dotted = if is_cidr { text } else { text.trim_suffix('.') };
            dotted.split('.').map(|octet| parse_bounded(octet, u8::MAX)).collect::<Option<_>>()?
        }
    };
    let address = u128::from(join_octets(&octets)?) << 96;
    let written_length = 8 * octets.len() as u32;
    let prefix_length = match (prefix_text, octets[0]) {
        (Some(digits), _) => parse_bounded(digits, 32)?.into(),
        (None, _) if !is_cidr => Some(written_length).filter(|length| *length == 32)?,
        // Without a prefix length, a CIDR has that of its historical address class.
        (None, 224) if written_length == 8 => 4,
        (None, 0..128 | 224..240) => written_length,
        (None, 128..192) => written_length.max(16),
        (None, 192..224) => written_length.max(24),
        (None, 240..) => 32,
    };
    (is_cidr || prefix_length / 8 <= octets.len() as u32).then_some((address, prefix_length))
}

fn parse_ipv6(text: &str, prefix_text: Option<&str>) -> Option<Network> {
    let parse_unpadded = |digits: &str, max_value| {
        parse_bounded(digits, max_value).filter(|_| digits.len() == 1 || !digits.starts_with('0'))
    };
    let prefix_length = prefix_text.map_or(Some(128), |digits| parse_unpadded(digits, 128))?;
    let (groups, last_group) = text.rsplit_once(':')?;
    let address = if last_group.contains('.') {
        // Octets of an embedded IPv4 address may be empty or missing, except at the end of the text.
        let parse_octet = |octet: &str| if octet.is_empty() { Some(0) } else { parse_unpadded(octet, u8::MAX) };
        let octets = last_group.split('.').map(parse_octet).collect::<Option<Vec<u8>>>()?;
        let embedded = join_octets(&octets).filter(|_| prefix_text.is_some() || !text.ends_with('.'))?;
        format!("{groups}:{}", Ipv4Addr::from_bits(embedded)).parse::<Ipv6Addr>()
    } else if last_group.is_empty() && prefix_text.is_some() && !groups.ends_with(':') {
        groups.parse()
    } else {
        text.parse()
    };
    Some((address.ok()?.to_bits(), prefix_length.into()))
}

pub fn parse_mac_address(text: &str) -> Result<Encoding, InputError> {
    // The separator, and the number of octets between two of them.
    let layouts = [(':', 1), ('-', 1), (':', 3), ('-', 3), ('.', 2), ('-', 2), (' ', 6)];
    let numbers = layouts.into_iter().find_map(|(separator, group_size)| scan_octets(text, separator, group_size));
    let octets = numbers.ok_or(ViolationKind::InvalidValue)?.into_iter().map(u8::try_from);
    let octets = octets.collect::<Result<Vec<u8>, _>>().map_err(|_| {
        InputError::new(ViolationKind::Overflow, format!("invalid octet value in \"macaddr\" value: \"{text}\""))
    })?;
    Ok((Vec::from_iter(octets.iter().map(|octet| format!("{octet:02x}"))).join(":"), octets))
}

/// Reads six hexadecimal numbers. The server uses C's `scanf`, so each may follow whitespace, a sign and `0x`.
fn scan_octets(text: &str, separator: char, group_size: usize) -> Option<Vec<i32>> {
    let max_width = if group_size == 1 { usize::MAX } else { 2 };
    let mut rest = text;
    let mut numbers = Vec::new();
    for index in 0..6 {
        if index > 0 && index % group_size == 0 && !consume_char(&mut rest, separator) {
            return None;
        }
        skip_whitespace(&mut rest);
        let window = &rest[..rest.floor_char_boundary(max_width)];
        let unsigned = window.trim_prefix(['+', '-']);
        let digits = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")).unwrap_or(unsigned);
        let digit_count = Some(digits.bytes().take_while(u8::is_ascii_hexdigit).count()).filter(|count| *count > 0)?;
        let magnitude = u64::from_str_radix(&digits[..digit_count], 16).unwrap_or(u64::MAX) as i32;
        numbers.push(if window.starts_with('-') { magnitude.wrapping_neg() } else { magnitude });
        rest = &rest[window.len() - digits.len() + digit_count..];
    }
    skip_whitespace(&mut rest);
    rest.is_empty().then_some(numbers)
}
