//! Figures that quotes find in write-ups, and those that they leave unchecked.

use super::*;

/// Stands for a write-up that is absent.
const ABSENT: &str = "";

impl Case {
    /// Judges against the write-ups `a.md` and `b.md`, and hands back what the quotes reached.
    #[track_caller]
    fn against(self, posts: [&str; 2], basis: Basis) -> (Vec<Entry>, Vec<Coverage>) {
        let top = format!("writeups = ['a.md', 'b.md']\n{}", self.top);
        let case = self.under(&top);
        let contract = case.contract();
        let read = |(path, text): (&str, &str)| {
            let read = Writeup::read(path, text.as_bytes(), contract.decimal, &mut |_| Ok(None));
            (text != ABSENT).then(|| read.unwrap())
        };
        let writeups = [("a.md", posts[0]), ("b.md", posts[1])].map(read);
        case.judged(&writeups.each_ref().map(Option::as_ref), basis)
    }

    #[track_caller]
    fn reading_both(self, posts: [&str; 2]) -> Vec<Entry> {
        self.against(posts, Basis::Recomputed).0
    }

    #[track_caller]
    fn reading(self, post: &str) -> Vec<Entry> {
        self.reading_both([post, "Nothing."])
    }

    /// How many figures of `post` are checked and ignored, and the unchecked ones.
    #[track_caller]
    fn coverage(self, post: &str, basis: Basis) -> (usize, usize, String) {
        let all = self.against([ABSENT, post], basis).1;
        let [absent, Coverage { figures, checked, ignored, unchecked, .. }] =
            all.try_into().unwrap();
        assert_eq!((absent, figures), (Coverage::default(), checked + ignored + unchecked.len()));
        assert!(unchecked.iter().all(|figure| (&figure.file, figure.line) == (&None, Some(1))));
        let texts: Vec<String> = unchecked.into_iter().map(|figure| figure.text).collect();
        (checked, ignored, texts.join(" "))
    }
}

fn mean() -> Case {
    Case::real(2.0, "quote = 'mean is {}'")
}

fn teams(quotes: &str) -> Case {
    Case::by(&[(text("red"), 1.0), (text("blue"), 2.0)], &format!("quote = {quotes}"))
}

#[test]
fn every_match_in_every_writeup_must_agree() {
    let status = |posts| mean().reading_both(posts)[0].status;
    assert_eq!(status(["The mean is 2.0.", "Its mean is two."]), Confirmed);
    assert_eq!(status(["Nothing.", "The mean is 2.0."]), Confirmed);
    assert_eq!(status(["The mean is 2.0. The mean is 2.1.", "Nothing."]), Refuted);
    let stale = mean().reading_both(["The mean is 2.0.", "Old.\n\nSo the mean is 3 here. End."]);
    assert_eq!(stale[0].message, "b.md:3: reported 3, recomputed 2");
    let Place { origin, sentence, anchor, .. } = stale[0].checks[1].place.clone();
    let around = Sentence { before: "So the mean is ".into(), after: " here.".into() };
    assert_eq!((origin, sentence), (Origin::Quote, Some(around)));
    assert!(matches!(anchor, Some(Anchor::Writeup(1, span)) if span.len() == 1));
    assert_eq!(Case::real(2.0, "").reading("The mean is 3.")[0].status, Computed);
}

#[test]
fn a_figure_in_a_pdf_is_placed_by_its_page() {
    let case = Case::real(0.0, "quote = 'base {}'").under("writeups = ['memo.pdf']");
    let bytes = include_bytes!("../../../../../fixtures/writeups/memo.pdf");
    let memo = Writeup::read("memo.pdf", bytes, '.', &mut |_| Ok(None)).unwrap();
    let (entries, _) = case.judged(&[Some(&memo)], Basis::Recomputed);
    assert_eq!(entries[0].checks[0].place.to_string(), "memo.pdf, page 1");
}

#[test]
fn a_quote_that_matches_nowhere_is_an_error_with_a_clue() {
    let lost = |posts| {
        let entry = mean().reading_both(posts).remove(0);
        assert_eq!((entry.status, entry.checks[0].place.origin), (Error, Origin::Quote));
        entry.message
    };
    let nowhere = "c.toml:12: the quote \"mean is {}\" matches nowhere";
    assert_eq!(lost(["Nothing.", "Nothing."]), nowhere);
    assert_eq!(lost(["Nothing.", ABSENT]), format!("{nowhere}, and a write-up could not be read"));
    assert_eq!(
        lost(["It is 2.", "The mean is about 2."]),
        format!("{nowhere}; the nearest sentence is at b.md:1: \"The mean is about 2.\"")
    );
    let second = Case::real(2.0, "quote = ['mean is {}', 'average of {}']");
    assert_eq!(statuses(&second.reading("The mean is 2.")), "error");
}

#[test]
fn each_group_must_be_found_and_is_held_to_its_own_figure() {
    let judged = |post| teams("'{g} scores {}'").reading(post);
    assert_eq!(
        statuses(&judged("So red scores 1, blue scores 2.")),
        "blue confirmed, red confirmed"
    );
    assert_eq!(statuses(&judged("So red scores 2, blue scores 2.")), "blue confirmed, red refuted");
    let partly = judged("So red scores 1, green scores 2.");
    assert_eq!(statuses(&partly), "blue error, red confirmed");
    assert!(partly[0].message.contains("no quote finds this group"));
    let counts: Vec<_> = judged("Nothing.").iter().map(|entry| entry.checks.len()).collect();
    assert_eq!(counts, [1, 1], "a lost quote is not also a lost group");

    let twice = |post| statuses(&teams("'{g} scores {} as {g}'").reading(post));
    assert_eq!(twice("So red scores 1 as red, blue scores 2 as red."), "blue error, red confirmed");
}

#[test]
fn a_text_value_must_be_the_whole_of_what_its_quote_frames() {
    let judged = |quote: &str, post| {
        Case::of(estimate(text("significant")), &format!("quote = '{quote}'")).reading(post)
    };
    assert_eq!(statuses(&judged("is {} here", "It is significant here.")), "confirmed");
    assert_eq!(statuses(&judged("is {} here", "It is not significant here.")), "refuted");
    let open = judged("{} here", "It is not significant here.").remove(0);
    assert_eq!((open.status, open.checks.len()), (Error, 1));
    assert!(open.message.contains("on both sides"));
}

#[test]
fn a_figure_that_could_be_read_two_ways_is_an_error_with_a_remedy() {
    for (top, figure, words) in [
        ("", "- 2", "may be a minus sign"),
        ("", "2e999", "too large"),
        ("", "2/3", "figure; spell out the rest"),
        ("", "-2,25", "set `decimal = \",\"`"),
        ("", "2.000,25", "set `decimal = \",\"`"),
        ("decimal = ','", "2.25", "remove `decimal`"),
    ] {
        let entry = mean().under(top).reading(&format!("The mean is {figure} here.")).remove(0);
        assert!(entry.status == Error && entry.message.contains(words), "{entry:?}");
    }
}

#[test]
fn the_figures_of_a_claim_with_no_result_share_its_status() {
    let skipped = || Case { groups: Err(Halt::Skipped("absent".into())), ..mean() };
    for (case, status) in [(skipped(), Skipped), (Case { groups: Ok(vec![]), ..mean() }, Error)] {
        let [check] = case.reading("The mean is 2.").remove(0).checks.try_into().unwrap();
        assert_eq!((check.status, check.text.as_deref()), (status, Some("2")));
    }
    let coverage = skipped().coverage("The mean is 2 in 30 runs.", Basis::Recomputed);
    assert_eq!(coverage, (0, 0, "30".into()));
}

#[test]
fn only_a_claim_that_rests_on_an_input_checks_a_figure() {
    let post = "The mean is 2 in 30 runs, or 1/3 of 90.";
    assert_eq!(mean().coverage(post, Basis::Copied), (1, 0, "30 1/3 90".into()));
    assert_eq!(mean().coverage(post, Basis::Constant), (0, 0, "2 30 1/3 90".into()));
    let ignoring = mean().under("ignore = ['is {} in {} runs', 'of {}']");
    assert_eq!(ignoring.coverage(post, Basis::Copied), (1, 2, "1/3".into()));
    let passing = Case::real(1.0, "quote = '{_} runs, or {}/3'");
    assert_eq!(passing.coverage(post, Basis::Copied), (1, 0, "2 30 3 90".into()));
    assert_eq!(mean().coverage("The mean is 2/3 of 9.", Basis::Copied), (0, 0, "9".into()));

    let seeds = Case::by(&[(Scalar::Integer(7), 2.0)], "quote = 'seed {g} gives {}'");
    assert_eq!(seeds.coverage("Our seed 7 gives 2 of 9.", Basis::Copied), (1, 0, "9".into()));
}

#[test]
fn a_passage_with_a_reason_is_set_aside_and_a_plain_one_only_excused() {
    let post = "The mean is 2. We first said that the mean is 3 in 30 runs.";
    let notice = "first said that the mean is {} in {_} runs";
    let plain = || mean().under(&format!("ignore = ['{notice}']"));
    assert_eq!(statuses(&plain().reading(post)), "refuted");

    let aside = || mean().under(&format!("ignore = [{{ quote = '{notice}', why = 'A notice.' }}]"));
    let entries = aside().reading(post);
    assert_eq!((entries[0].status, entries[0].checks.len()), (Confirmed, 1));
    assert_eq!(aside().coverage(post, Basis::Copied), (1, 2, String::new()));
    let alone = aside().reading("We first said that the mean is 2 in 30 runs.").remove(0);
    assert!(alone.status == Error && alone.message.contains("`ignore` sets aside"), "{alone:?}");
}
