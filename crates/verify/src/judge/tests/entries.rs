//! Claims with no result, and known errata.

use super::*;

fn halted(halt: Halt) -> Case {
    Case { groups: Err(halt), ..Case::real(0.0, "reported = 1\nknown = 'a typo'") }
}

fn skipped() -> Halt {
    Halt::Skipped("absent".into())
}

#[test]
fn a_claim_with_no_result_is_listed_once_with_its_reason() {
    let entry = halted(skipped()).quoting(Slot::Value, "1").entry();
    assert_eq!(
        (entry.status, &*entry.message, entry.checks[0].status),
        (Skipped, "absent", Skipped)
    );
    assert_eq!(halted(Halt::Error("changed".into())).status(), Error);
    assert_eq!(Case::by(&[], "reported = { a = 1 }").status(), Error);

    let lost = Said::Halted(Halt::Error("matches nowhere".into()));
    let entry = halted(skipped()).saying(About::Claim, Slot::Value, lost).entry();
    assert!(entry.status == Error && entry.message.ends_with("matches nowhere"));
}

#[test]
fn a_group_in_error_leaves_the_others_judged() {
    let mut case =
        Case::by(&[(text("a"), 1.0), (text("b"), 2.0)], "reported = { a = '1', b = '2' }");
    case.groups.as_mut().unwrap()[1].estimate = Err("division by zero".into());
    let entries = case.entries();
    assert_eq!((entries[0].status, entries[1].status), (Confirmed, Error));
    assert_eq!((&*entries[1].key, &*entries[1].message), ("b", "division by zero"));
    assert_eq!(entries[1].rows, Some(1));
}

#[test]
fn an_entry_keeps_its_first_reason_for_a_status() {
    let mut entry = entry::halted(&Halt::Error("its own".into()), []);
    entry.worsen(Error, "another's");
    assert_eq!(entry.message.as_deref(), Some("its own"));
}

#[test]
fn a_claim_shares_the_error_or_skip_of_one_it_builds_on_but_not_a_refutation() {
    let contract = contract(
        "",
        "claims.top = { value = ':middle', reported = 1 }\nclaims.middle = { value = ':base' }\n\
         claims.base = { value = '1', reported = { input = 'r', pointer = '' } }\n\
         claims.apart = { value = '1', reported = 1 }",
    );
    let one = || outcome(Ok(vec![group(Vec::new(), estimate(Scalar::Integer(1)))]));
    let outcomes = contract.claims.keys().map(|name| (name.clone(), one())).collect();
    for (document, statuses, message) in [
        (
            Err(skipped()),
            [Skipped, Skipped, Skipped, Confirmed],
            "it is built on claim `base`, which is skipped",
        ),
        (
            Ok(().into()),
            [Error, Error, Error, Confirmed],
            "it is built on claim `base`, which is in error",
        ),
        (Ok(2.into()), [Confirmed, Computed, Refuted, Confirmed], ""),
    ] {
        let references =
            References { documents: [("r".into(), document)].into(), ..Default::default() };
        let judged = judge(&Plan::new(&contract).unwrap(), &outcomes, &references, &[]).claims;
        assert_eq!(judged.values().map(|entries| entries[0].status).collect::<Vec<_>>(), statuses);
        assert_eq!(judged["top"][0].message.as_deref().unwrap_or(""), message);
    }
}

#[test]
fn a_known_erratum_stays_refuted_and_must_still_apply() {
    let case = |known: &str| {
        let claim = format!("reported = {{ a = 1, b = 9, c = 9 }}\nknown = {known}");
        let entries = Case::by(&[(text("a"), 1.0), (text("b"), 2.0)], &claim).entries();
        let each =
            |entry: &Entry| format!("{}:{}", entry.status, entry.known.as_deref().unwrap_or(""));
        entries.iter().map(each).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(case("'all'"), "confirmed: refuted:all refuted:all");
    assert_eq!(case("{ c = 'gone' }"), "confirmed: refuted: refuted:gone");
    assert_eq!(case("{ a = 'stale', b = 'typo' }"), "error: refuted:typo refuted:");
    assert_eq!(case("{ z = 'stray' }"), "confirmed: refuted: refuted: error:");
    assert!(
        Case::real(1.0, "reported = 1\nknown = 'x'").entry().message.contains("no longer applies")
    );

    let mut unseen = Case::real(1.0, "reported = { input = 'r', pointer = '' }\nknown = 'x'");
    unseen.references.documents.insert("r".into(), Err(skipped()));
    let entry = unseen.entry();
    assert_eq!((entry.status, entry.known), (Skipped, None));
}
