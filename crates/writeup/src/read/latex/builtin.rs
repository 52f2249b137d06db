//! The commands of LaTeX and its common packages that are understood, and what kind each is.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::read::symbols;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    /// Prints some of its arguments and nothing else. See [`ARGUMENTS`] for the letters.
    Arguments(&'static str),
    Define(Definer),
    Counter,
    SetSwitch,
    /// Ends in `\fi`.
    Conditional,
    /// Takes its branches as arguments.
    Choice,
    /// Shapes the document, and keeps its meaning even if the document redefines it.
    Structure,
    Heading,
    Footnote,
    Include,
    Package,
    Font,
    Accent(char),
    Fraction,
    Reference,
    Link,
    Number,
    Table,
    Subfloat,
    /// Takes a length that is not in braces.
    Glue,
    /// Has a length or a count assigned to it.
    Register,
    /// Prints a value that only TeX can work out.
    Computed,
    /// Draws a line through its argument.
    Struck,
    /// One of a kind.
    Special,
}

/// The syntax in which a command defines another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Definer {
    NewCommand,
    DocumentCommand,
    Def,
    /// etoolbox's `\csdef{name}`.
    DefByName,
    Let,
    Switch,
    /// The body is a formula.
    Computed,
    Register,
    Patch,
    Undefine,
    ColumnType,
    Environment,
    DocumentEnvironment,
    /// environ's, which takes the content as `\BODY`.
    Environ,
}

/// For each command, a letter for each argument:
///
/// | letter | argument |
/// |---|---|
/// | `s` | an optional star |
/// | `o` | any number of options in square brackets |
/// | `l` | an optional length in square brackets |
/// | `r` | an option in round brackets |
/// | `m` | a group that is not printed |
/// | `p` | a group that is printed |
/// | `t` | a group that is printed as text, even in a formula |
/// | `w` | none: prints a wide gap |
/// | `_` | none: drops the spaces that follow |
const ARGUMENTS: &[(&str, &str)] = &[
    (
        "_",
        "it em sl sc sf tt itshape slshape upshape scshape rmfamily sffamily ttfamily tiny \
         scriptsize footnotesize small normalsize large Large LARGE huge Huge selectfont \
         displaystyle textstyle scriptstyle scriptscriptstyle left right middle big Big bigg Bigg \
         bigl bigr Bigl Bigr biggl biggr Biggl Biggr limits nolimits centering raggedright \
         raggedleft RaggedRight RaggedLeft Centering justifying arraybackslash noindent indent \
         relax protect unskip ignorespaces leavevmode hline maketitle tableofcontents \
         listoffigures listoftables appendix newpage clearpage cleardoublepage smallskip medskip \
         bigskip vfill nonumber notag allowbreak nobreak strut mathstrut makeatletter makeatother \
         expandafter noexpand long protected tightlist sloppy frenchspacing FloatBarrier onecolumn \
         singlespacing onehalfspacing doublespacing morecmidrules hiderowcolors showrowcolors \
         phantomsection frontmatter mainmatter backmatter null empty @empty newblock firsthline \
         lasthline restoregeometry State STATE Statex Require REQUIRE Ensure ENSURE number",
    ),
    ("l_", "toprule midrule bottomrule addlinespace"),
    ("o_", "footnotemark printbibliography pagebreak nopagebreak hdashline bigstrut"),
    ("w", "quad qquad hfill hfil enspace enskip dotfill hrulefill"),
    ("smw", "hspace"),
    (
        "som",
        "index vspace cline hhline cdashline Xhline color cellcolor arrayrulecolor \
         pagecolor phantom hphantom vphantom nocite bibliography bibliographystyle addbibresource \
         pagestyle thispagestyle pagenumbering graphicspath hypersetup captionsetup lstset tikzset \
         pgfplotsset usetikzlibrary tcbset linespread setstretch includeonly includegraphics \
         includesvg includepdf geometry newgeometry setlist extracolsep enlargethispage typeout \
         message robustify fontfamily fontshape Description deleted @gobble \
         npdecimalsign npthousandsep NeedsTeXFormat theoremstyle selectlanguage SetRow SetTblrInner rowfont needspace",
    ),
    ("lrm", "cmidrule"),
    ("omll", "rowcolor"),
    ("mo", "ProvidesPackage ProvidesClass ProvidesFile"),
    (
        "somm",
        "setlength addtolength settowidth fontsize rule Xcline colorlet markboth counterwithin \
         numberwithin PassOptionsToClass @gobbletwo",
    ),
    ("smomo", "newtheorem"),
    ("sommm", "definecolor specialrule addcontentsline rowcolors"),
    ("t", "text textrm textsf texttt textit textsl textsc textup emph mbox hbox fbox"),
    (
        "p",
        "mathrm mathit mathsf mathtt mathcal mathbb mathfrak mathscr mathnormal mathord mathbin \
         mathrel mathop underline uline llap rlap clap mathllap mathrlap mathclap DIFadd \
         DIFaddFL centerline @firstofone AtEndPreamble AtEndOfPackage AtEndOfClass detokenize",
    ),
    ("sp", "operatorname"),
    ("ot", "makebox framebox smash added"),
    ("sot", "makecell thead shortstack rothead Gape gape"),
    ("omp", "textcolor"),
    ("omt", "colorbox parbox rotatebox adjustbox hypertarget foreignlanguage pbox"),
    ("ommt", "fcolorbox"),
    ("smmt", "resizebox"),
    ("mot", "scalebox raisebox"),
    ("pm", "texorpdfstring @firstoftwo"),
    ("mp", "@secondoftwo"),
    ("opm", "replaced"),
    ("opwp", "stackanchor stackunder stackon diagbox backslashbox slashbox"),
];

const DEFINERS: &[(Definer, &str)] = &[
    (
        Definer::NewCommand,
        "newcommand renewcommand providecommand DeclareRobustCommand newrobustcmd renewrobustcmd \
         providerobustcmd DeclareMathOperator DeclareSIUnit",
    ),
    (
        Definer::DocumentCommand,
        "NewDocumentCommand RenewDocumentCommand ProvideDocumentCommand DeclareDocumentCommand \
         NewExpandableDocumentCommand RenewExpandableDocumentCommand \
         ProvideExpandableDocumentCommand DeclareExpandableDocumentCommand",
    ),
    (Definer::Def, "def gdef edef xdef protected@edef"),
    (Definer::DefByName, "csdef csgdef csedef csxdef @namedef"),
    (Definer::Let, "let NewCommandCopy RenewCommandCopy DeclareCommandCopy LetLtxMacro"),
    (Definer::Switch, "newif"),
    (Definer::Computed, "pgfmathsetmacro pgfmathtruncatemacro FPeval"),
    (Definer::Register, "newlength newcount newdimen newskip newtoks newbox newsavebox"),
    (Definer::Patch, "appto gappto eappto preto gpreto g@addto@macro patchcmd apptocmd pretocmd"),
    (Definer::Undefine, "undef"),
    (Definer::ColumnType, "newcolumntype"),
    (Definer::Environment, "newenvironment renewenvironment"),
    (
        Definer::DocumentEnvironment,
        "NewDocumentEnvironment RenewDocumentEnvironment DeclareDocumentEnvironment",
    ),
    (Definer::Environ, "NewEnviron RenewEnviron"),
];

const KINDS: &[(Builtin, &str)] = &[
    (Builtin::Counter, "newcounter setcounter addtocounter stepcounter refstepcounter"),
    (
        Builtin::SetSwitch,
        "newboolean provideboolean setboolean newbool providebool setbool booltrue boolfalse \
         newtoggle providetoggle settoggle toggletrue togglefalse",
    ),
    (
        Builtin::Conditional,
        "if ifx ifnum ifdim ifodd ifcase ifcat iftrue iffalse ifdefined ifcsname ifmmode ifvmode \
         ifhmode ifinner ifvoid ifeof ifpdf ifxetex ifluatex",
    ),
    (
        Builtin::Choice,
        "ifthenelse iftoggle nottoggle ifbool notbool ifdef ifundef ifcsdef ifcsundef @ifundefined \
         ifstrequal ifdefstring ifstrempty ifblank notblank ifdefempty ifnumcomp ifnumequal \
         ifnumgreater ifnumless ifboolexpr IfStrEq IfFileExists IfNoValueTF IfNoValueT IfNoValueF \
         IfValueTF IfValueT IfValueF IfBooleanTF IfBooleanT IfBooleanF IfBlankTF IfBlankT IfBlankF \
         @ifpackageloaded @ifclassloaded IfPackageLoadedTF IfClassLoadedTF",
    ),
    (
        Builtin::Structure,
        "documentclass begin end endinput \\ tabularnewline newline linebreak par item caption \
         captionof subcaption tablecaption label ( ) [ ] else or fi",
    ),
    (
        Builtin::Heading,
        "title subtitle part chapter section subsection subsubsection paragraph subparagraph",
    ),
    (Builtin::Footnote, "footnote footnotetext thanks tablefootnote endnote marginpar todo"),
    (
        Builtin::Include,
        "input include subfile import subimport inputfrom subinputfrom includefrom subincludefrom \
         includestandalone InputIfFileExists @input @@input expandableinput CatchFileDef \
         verbatiminput VerbatimInput lstinputlisting csvautotabular csvautobooktabular \
         csvautolongtable csvautobooklongtable",
    ),
    (
        Builtin::Package,
        "usepackage RequirePackage LoadClass LoadClassWithOptions PassOptionsToPackage \
         DeclareOption ExecuteOptions ProcessOptions AtBeginDocument",
    ),
    (
        Builtin::Font,
        "textbf mathbf bm boldsymbol pmb mathbold symbf bf bfseries boldmath npboldmath fontseries textmd \
         textnormal rm mdseries normalfont unboldmath",
    ),
    (Builtin::Accent('\u{301}'), "'"),
    (Builtin::Accent('\u{300}'), "`"),
    (Builtin::Accent('\u{302}'), "^"),
    (Builtin::Accent('\u{308}'), "\""),
    (Builtin::Accent('\u{303}'), "~"),
    (Builtin::Accent('\u{304}'), "="),
    (Builtin::Accent('\u{327}'), "c"),
    (Builtin::Accent('\u{30c}'), "v"),
    (Builtin::Fraction, "frac dfrac tfrac nicefrac sfrac"),
    (
        Builtin::Reference,
        "ref eqref pageref autoref cref Cref nameref vref subref cite citep citet citealp citealt \
         citeauthor citeyear citeyearpar Citet Citep parencite textcite autocite footcite newcite \
         shortcite bibitem url nolinkurl doi",
    ),
    (Builtin::Link, "href hyperref hyperlink"),
    (
        Builtin::Number,
        "sisetup num tablenum numprint np nprounddigits npnoround ang SI qty si unit numrange SIrange qtyrange numlist SIlist \
         qtylist numproduct qtyproduct",
    ),
    (
        Builtin::Table,
        "multicolumn multirow multirowcell multirowthead SetCell Block endhead endfirsthead \
         endfoot endlastfoot",
    ),
    (Builtin::Subfloat, "subfloat subfigure subtable subcaptionbox captionbox tbl"),
    (Builtin::Glue, "vskip hskip kern mkern mskip penalty raise lower hrule vrule"),
    (
        Builtin::Register,
        "tabcolsep arraycolsep looseness parindent parskip baselineskip itemsep hangindent \
         extrarowheight fboxsep",
    ),
    (Builtin::Struck, "sout xout cancel bcancel xcancel DIFdel DIFdelFL"),
    (Builtin::Computed, "fpeval inteval numexpr pgfmathparse"),
    (
        Builtin::Special,
        "begingroup bgroup endgroup egroup global unless csname csuse @nameuse arabic value xspace \
         ensuremath textsuperscript tnote textsubscript noalign sqrt verb lstinline char symbol mathchar \
         ding - , ! jobname currfiledir excludecomment includecomment @ifstar @ifnextchar abstract \
         twocolumn iff",
    ),
];

pub fn find(name: &str) -> Option<Builtin> {
    static BY_NAME: LazyLock<HashMap<&str, Builtin>> = LazyLock::new(|| {
        let arguments =
            ARGUMENTS.iter().map(|&(letters, names)| (Builtin::Arguments(letters), names));
        let definers = DEFINERS.iter().map(|&(definer, names)| (Builtin::Define(definer), names));
        let kinds = arguments.chain(definers).chain(KINDS.iter().copied());
        kinds.flat_map(|(kind, names)| names.split(' ').map(move |name| (name, kind))).collect()
    });
    BY_NAME.get(name).copied()
}

/// Whether a name is a command or a symbol that needs no definition.
pub fn is_known(name: &str) -> bool {
    find(name).is_some() || symbols::named(name).is_some()
}

/// Whether a command defines the one that follows it.
pub fn defines(name: &str) -> bool {
    matches!(find(name), Some(Builtin::Define(_)))
}

/// Whether a command may stand in a macro that holds only a figure, as in `52.3\%\xspace`.
pub fn is_harmless(name: &str) -> bool {
    ["%", ",", "xspace", "num", "ensuremath"].contains(&name)
}
