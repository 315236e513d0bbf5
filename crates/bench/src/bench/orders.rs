//! A made-up shop's orders: the same keys in each, with other values. An event's number seeds all of them.
//!
//! In groups of 128, zstd brings orders of 1 KB to about a quarter.

use std::io::{self, Write};
use std::time::{Duration, UNIX_EPOCH};

use humantime::format_rfc3339_seconds;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use uuid::{Builder, Uuid};

use super::stamp::Stamp;

const STATUSES: [&str; 4] = ["created", "paid", "shipped", "delivered"];
const TYPES: [&str; 4] = ["order.created", "order.paid", "order.shipped", "order.delivered"];
const FIRST_NAMES: &[&str] = &[
    "Ana", "Bruno", "Camila", "Diego", "Elisa", "Felipe", "Gabriela", "Heitor", "Isabel", "Joaquim",
    "Karina", "Lucas", "Marina", "Nelson", "Olivia", "Paulo", "Renata", "Sergio", "Tatiana", "Vitor",
    "Yasmin", "Otavio",
];
const SURNAMES: &[&str] = &[
    "Almeida", "Barbosa", "Cardoso", "Duarte", "Esteves", "Ferreira", "Gomes", "Hoffmann", "Ito", "Jardim",
    "Klein", "Lima", "Moreira", "Nogueira", "Oliveira", "Pereira", "Queiroz", "Ribeiro", "Souza", "Teixeira",
];
const MAIL_HOSTS: &[&str] = &["example.com", "example.org", "mail.example.net", "correio.example"];
const STREET_KINDS: &[&str] = &["Rua", "Avenida", "Travessa", "Alameda"];
const CITIES: &[(&str, &str)] = &[
    ("São Paulo", "SP"),
    ("Campinas", "SP"),
    ("Rio de Janeiro", "RJ"),
    ("Belo Horizonte", "MG"),
    ("Curitiba", "PR"),
    ("Porto Alegre", "RS"),
    ("Salvador", "BA"),
    ("Recife", "PE"),
    ("Manaus", "AM"),
];
const GOODS: &[&str] = &[
    "shirt", "backpack", "mug", "lamp", "notebook", "blanket", "jacket", "kettle", "cushion", "wallet",
    "towel", "vase", "apron", "basket", "scarf", "stool",
];
const STYLES: &[&str] = &["Classic", "Compact", "Large", "Handmade", "Everyday", "Travel", "Vintage", "Slim"];
const COLOURS: &[&str] = &["black", "white", "navy", "olive", "sand", "red", "grey", "mustard"];
const METHODS: &[&str] = &["credit_card", "pix", "boleto", "debit_card"];
const CARRIERS: &[&str] = &["post", "courier", "express", "pickup"];
const PRODUCTS: u64 = 5000;
/// The time of the first order, in Unix seconds. The others follow a second apart.
const OPENING_TIME: u64 = 1_790_000_000;
/// About what follows the items, and half an item.
const CLOSING_BYTES: usize = 345;

/// The id that the publisher gives the event of this number.
pub fn event_id(number: u64) -> Uuid {
    // Another seed than the order's, whose own id would otherwise be the same.
    uuid(&mut SmallRng::seed_from_u64(!number))
}

pub fn event_type(number: u64) -> &'static str {
    TYPES[number as usize % TYPES.len()]
}

/// Writes an order with as many items as bring it to about `size` bytes.
pub fn write(out: &mut Vec<u8>, stamp: Stamp, size: usize) -> io::Result<()> {
    let rng = &mut SmallRng::seed_from_u64(stamp.number);
    let end_of_items = out.len() + (size * rng.random_range(85..=115) / 100).saturating_sub(CLOSING_BYTES);
    write!(
        out,
        r#"{{"stamp":"{stamp}","id":"{}","number":{},"status":"{}","currency":"BRL","cart":"{:032x}","#,
        uuid(rng),
        100_000 + stamp.number,
        STATUSES[stamp.number as usize % STATUSES.len()],
        rng.random::<u128>(),
    )?;
    write_customer(out, rng)?;
    out.extend(br#","items":["#);
    let mut subtotal = write_item(out, rng)?;
    while out.len() < end_of_items {
        out.push(b',');
        subtotal += write_item(out, rng)?;
    }
    let shipping = 100 * rng.random_range(0..40) + 90;
    let time = |seconds| format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(OPENING_TIME + seconds));
    write!(
        out,
        r#"],"subtotal":{subtotal},"shipping":{{"carrier":"{}","tracking":"BR{:09}","price":{shipping}}},"total":{},"#,
        pick(rng, CARRIERS),
        rng.random_range(0..1_000_000_000),
        subtotal + shipping,
    )?;
    write!(
        out,
        r#""payment":{{"method":"{}","installments":{},"reference":"pay_{:012x}"}},"created_at":"{}","updated_at":"{}"}}"#,
        pick(rng, METHODS),
        rng.random_range(1..=6),
        rng.random::<u64>() >> 16,
        time(stamp.number),
        time(stamp.number + rng.random_range(0..90_000)),
    )
}

fn write_customer(out: &mut Vec<u8>, rng: &mut SmallRng) -> io::Result<()> {
    let first_name = pick(rng, FIRST_NAMES);
    let surname = pick(rng, SURNAMES);
    write!(
        out,
        r#""customer":{{"id":{},"name":"{first_name} {surname}","email":"{}.{}{}@{}","phone":"+55{}9{:08}"}},"#,
        rng.random_range(1..2_000_000),
        first_name.to_lowercase(),
        surname.to_lowercase(),
        rng.random_range(1..100),
        pick(rng, MAIL_HOSTS),
        rng.random_range(11..100),
        rng.random_range(0..100_000_000),
    )?;
    let (city, state) = pick(rng, CITIES);
    write!(
        out,
        r#""address":{{"street":"{} {} {}, {}","city":"{city}","state":"{state}","postal_code":"{:05}-{:03}","country":"BR"}}"#,
        pick(rng, STREET_KINDS),
        pick(rng, FIRST_NAMES),
        pick(rng, SURNAMES),
        rng.random_range(1..3000),
        rng.random_range(1000..100_000),
        rng.random_range(0..1000),
    )
}

/// Returns the item's total, in cents. A product has the same name and price in every order.
fn write_item(out: &mut Vec<u8>, rng: &mut SmallRng) -> io::Result<u64> {
    let sku = rng.random_range(0..PRODUCTS);
    let product = &mut SmallRng::seed_from_u64(sku);
    let price = 100 * product.random_range(9..400) + 90;
    let quantity = rng.random_range(1..=3);
    let total = price * quantity;
    write!(
        out,
        r#"{{"id":"li_{:016x}","sku":"SKU-{sku:05}","name":"{} {}","colour":"{}","quantity":{quantity},"unit_price":{price},"total":{total}}}"#,
        rng.random::<u64>(),
        pick(product, STYLES),
        pick(product, GOODS),
        pick(rng, COLOURS),
    )?;
    Ok(total)
}

fn uuid(rng: &mut SmallRng) -> Uuid {
    Builder::from_random_bytes(rng.random()).into_uuid()
}

fn pick<T: Copy>(rng: &mut SmallRng, choices: &[T]) -> T {
    choices[rng.random_range(..choices.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_are_json_of_about_the_size_asked_and_give_their_stamps_back() {
        for size in [1024, 20_480] {
            let mut bytes = 0;
            for number in 0..128 {
                let stamp = Stamp { number, sent: 7 };
                let mut order = Vec::new();
                write(&mut order, stamp, size).unwrap();

                assert!(serde_json::from_slice::<serde_json::Value>(&order).unwrap()["items"].is_array());
                assert_eq!(Stamp::find(&order), Some(stamp));
                bytes += order.len();
            }
            assert!((bytes / 128).abs_diff(size) < size / 20, "{} bytes for {size}", bytes / 128);
        }
    }
}
