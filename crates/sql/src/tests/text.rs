//! Times, accents and letter case.

use super::Database;

/// In time the order is b, a, c, d, and a is at the same instant as the one row of `noon`.
fn events() -> Database {
    Database::new(&[
        (
            "d",
            "k,at; a,2025-03-04T12:00:00Z; b,2025-03-04T13:00+02:00; c,2025-03-04T12:00:00.5Z; d,2025-03-04 14:00",
        ),
        ("noon", "at,v; 2025-03-04 12:00,7; 2025-03-09,8"),
        ("nfc", "name,n; caf\u{e9},1; tea,2"),
        ("nfd", "name,m; cafe\u{301},3"),
    ])
}

#[test]
fn times_compare_as_instants() {
    events().gives(&[
        ("select k from d where at > '2025-03-04 12:00'", "c; d"),
        ("select k from d where '2025-03-04 12:00' = at", "a"),
        ("select k from d where at is '2025-03-04 12:00'", "a"),
        ("select k from d where at between '2025-03-04' and '2025-03-04 12:00'", "a; b"),
        ("select k from d where at in ('x', '2025-03-04 11:00')", "b"),
        ("select k from d where at in (select at from noon)", "a"),
        ("select k from d where (at, 7) in (select at, v from noon)", "a"),
        ("select case at when '2025-03-04 11:00' then 1 else 0 end from d", "0; 1; 0; 0"),
        ("select k from d where nullif(at, '2025-03-04 11:00') is null", "b"),
        ("select at, v from noon except select at, 7 from d order by at", "2025-03-09,8"),
        ("select k from d order by at", "b; a; c; d"),
        ("select k, at from d order by 2 desc limit 1", "d,2025-03-04 14:00"),
        ("select k, at as t from d order by t limit 1", "b,2025-03-04T13:00+02:00"),
        (
            "select at from d union all select '2025-03-04' order by at desc limit 1",
            "2025-03-04 14:00",
        ),
        ("select row_number() over (order by at) from d order by k", "2; 1; 3; 4"),
        ("select k, min(at) from d", "b,2025-03-04T13:00+02:00"),
        ("select max(at, '2025-03-04 11:30') from d where k = 'b'", "2025-03-04 11:30"),
        ("select k, v from d join noon on d.at = noon.at", "a,7"),
        ("select (select v from noon where noon.at = d.at) from d", "7; _; _; _"),
        ("select k from d where cast(at as text) > '2025-03-04 23:00'", "a; b; c"),
        ("select k from d where at >= '2025-03' and at like '%Z'", "a; c"),
    ]);
}

#[test]
fn times_that_are_laid_out_alike_may_still_need_their_instants() {
    let alike = Database::new(&[
        ("spaced", "at; 2025-03-04 12:00; _; 2025-03-04 10:00"),
        ("lettered", "at; 2025-03-04T10:00; 2025-03-04T11:00"),
        ("zoned", "at; 2025-03-04T10:00+00:00; 2025-03-04T11:00+02:00"),
    ]);
    alike.dropping().gives(&[
        ("select count(*) from spaced join lettered using (at)", "1"),
        ("select min(at) from zoned", "2025-03-04T11:00+02:00"),
        (
            "select max(at) from (select at from spaced union all select at from lettered)",
            "2025-03-04 12:00",
        ),
        ("select max(coalesce(at, '2025-03-04T11:00')) from spaced", "2025-03-04 12:00"),
        ("select max(coalesce(at, '1 May')) from spaced", "2025-03-04 12:00"),
    ]);
}

#[test]
fn using_on_times_keeps_sqlites_columns() {
    events().gives(&[
        ("select * from d join noon using (at)", "a,2025-03-04T12:00:00Z,7"),
        ("select noon.*, k from d natural join noon", "2025-03-04 12:00,7,a"),
        (
            "select at, v from d left join noon using (at) where k < 'c' order by at",
            "2025-03-04T13:00+02:00,_; 2025-03-04T12:00:00Z,7",
        ),
        ("select at, k from d right join noon using (at)", "2025-03-04 12:00,a; 2025-03-09,_"),
        (
            "select at from d full join noon using (at) where v is not null",
            "2025-03-04T12:00:00Z; 2025-03-09",
        ),
        (
            "select k, w from d join noon using (at) join (select v, 1 as w from noon) using (v)",
            "a,1",
        ),
    ]);
    let joined = events().run("select at, d.k from d full join noon using (at)").unwrap();
    assert_eq!(joined.table.names, ["at", "k"]);
}

#[test]
fn an_accent_is_the_same_beside_its_letter_or_on_it() {
    events().gives(&[
        ("select n, m from nfc join nfd using (name)", "1,3"),
        ("select count(*) from (select name from nfc intersect select name from nfd)", "1"),
        ("select name from nfc except select name from nfd", "tea"),
        ("select count(distinct name) from nfd", "1"),
        ("select n from nfc where name = 'cafe\u{301}'", "1"),
        ("select m from nfd where upper(name) in ('CAF\u{c9}')", "3"),
        ("select m from nfd where name like 'CAF_'", "3"),
    ]);
    events().refuses("one Unicode form", &["select name from nfc union select name from nfd"]);
}

#[test]
fn letter_case_knows_all_of_unicode() {
    // As Python's `str.lower` and `str.upper`.
    events().gives(&[
        (
            "select lower('ÉTÉ Мир ΟΔΟΣ'), upper('été straße'), lower(1.5), upper(null)",
            "été мир οδος,ÉTÉ STRASSE,1.5,_",
        ),
        (
            "select 'ÉTÉ' like 'é_é', 'Мир' not like 'мир', 'οδος' like 'ΟΔΟΣ', 'ß' like 'ẞ'",
            "1,0,1,1",
        ),
        ("select 'É' = 'é' collate nocase, 'É' glob 'é'", "1,0"),
    ]);
    events().refuses("one character", &["select 'a' like 'a' escape '!!'"]);
    events().refuses("50,000 bytes", &["select 'a' like printf('%.50001c', 'a')"]);
}

#[test]
fn like_agrees_with_sqlites_own_on_ascii() {
    let sqlite = rusqlite::Connection::open_in_memory().unwrap();
    let mut like = sqlite.prepare("select like(?1, ?2, ?3)").unwrap();
    let words = |letters: &str, longest: usize| {
        let mut words = vec![String::new()];
        for _ in 0..longest {
            let longer =
                words.iter().flat_map(|word| letters.chars().map(move |it| format!("{word}{it}")));
            words = [String::new()].into_iter().chain(longer).collect();
        }
        words
    };
    for pattern in words("ab%_!", 4) {
        for subject in words("Ab%", 3) {
            let arguments = [&*pattern, &subject, "!"];
            let expected: bool = like.query_one(arguments, |row| row.get(0)).unwrap();
            let values = arguments.map(|text| retally_base::value::Value::Text(text.into()));
            let found = (crate::function::LIKE.call)(&values, &Default::default());
            assert_eq!(found, Ok(expected.into()), "{subject} like {pattern}");
        }
    }
}
