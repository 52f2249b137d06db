//! LaTeX's commands that print a character or two.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::numeral::past;

/// What the command or the escaped character at the start of `text` prints, and its length.
pub fn escape(text: &str) -> Option<(&str, usize)> {
    let end = past(text, 1, |c| c.is_ascii_alphabetic());
    if end > 1 {
        let printed = named(&text[1..end])?;
        // TeX drops the space after a command, so `\textminus 1` is a negative figure.
        let dropped = text[end..].starts_with(' ') && !printed.starts_with(char::is_alphabetic);
        return Some((printed, end + usize::from(dropped)));
    }
    let printed = match text[1..].chars().next()? {
        ',' | ';' | ':' | ' ' => " ",
        '!' | '(' | ')' | '/' | '@' | '\n' | '\r' => "",
        '\\' => r"\\",
        c if c.is_ascii_punctuation() => &text[1..2],
        _ => return None,
    };
    Some((printed, if text[1..].starts_with(['\n', '\r']) { 1 } else { 2 }))
}

/// Names, and what each prints.
const SYMBOLS: &str = "\
    leq ≤ le ≤ leqslant ≤ geq ≥ ge ≥ geqslant ≥ lt < gt > textless < textgreater > ll ≪ gg ≫ \
    neq ≠ ne ≠ approx ≈ sim ∼ simeq ≃ equiv ≡ propto ∝ lesssim ≲ gtrsim ≳ in ∈ infty ∞ \
    pm ± textpm ± mp ∓ times × texttimes × cdot · div ÷ textminus − textendash – textemdash — \
    percent % textpercent % textperthousand ‰ circ ° degree ° textdegree ° prime ′ ast * star * \
    dagger † dag † ddagger ‡ ddag ‡ ldots … dots … cdots … textellipsis … S § P ¶ \
    to → rightarrow → leftarrow ← Rightarrow ⇒ uparrow ↑ downarrow ↓ checkmark ✓ \
    textdollar $ pounds £ euro € texteuro € textunderscore _ textasciitilde ~ textbar | mid | \
    lvert | rvert | lbrack [ rbrack ] langle ⟨ rangle ⟩ sum ∑ ell ℓ slash / i i ss ß o ø ae æ aa å \
    alpha α beta β gamma γ delta δ epsilon ε varepsilon ε zeta ζ eta η theta θ iota ι kappa κ \
    lambda λ mu μ textmu μ nu ν xi ξ pi π rho ρ sigma σ tau τ upsilon υ phi φ varphi φ chi χ \
    psi ψ omega ω Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Phi Φ Psi Ψ Omega Ω \
    approxeq ≊ cong ≅ gtrapprox ⪆ lessapprox ⪅ leqq ≤ geqq ≥ thicksim ∼ thickapprox ≈ \
    textasciicircum ^ textbackslash \\ textquotesingle ' textasteriskcentered * textbullet • \
    bullet • textdagger † textdaggerdbl ‡ textperiodcentered · textcelsius ℃ textsterling £ \
    Uparrow ⇑ Downarrow ⇓ nearrow ↗ searrow ↘ longrightarrow → mapsto ↦ leftrightarrow ↔ gets ← \
    textrightarrow → textuparrow ↑ textdownarrow ↓ vert | Vert ‖ lVert ‖ rVert ‖ colon : \
    lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉ cup ∪ cap ∩ notin ∉ prod ∏ int ∫ partial ∂ nabla ∇ \
    sin sin cos cos tan tan log log ln ln exp exp min min max max LaTeX LaTeX TeX TeX";

/// What a command prints, by its name.
pub fn named(name: &str) -> Option<&'static str> {
    static BY_NAME: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let words = || SYMBOLS.split(' ');
        words()
            .zip(words().skip(1))
            .step_by(2)
            .chain([("thinspace", " "), ("space", " ")])
            .collect()
    });
    BY_NAME.get(name).copied()
}
