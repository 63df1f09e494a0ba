//! Holds the scanner, the table, the dictionary and the cache equal to ICU4X run over the whole text.

use icu_normalizer::ComposingNormalizer;
use icu_segmenter::{GraphemeClusterSegmenter, WordSegmenter};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Rewriter;
use super::library::is_letter_or_digit;
use crate::base::simd::Level;
use crate::tokenize::finder::Finder;
use crate::tokenize::{Fold, Form, Rules, Scanner, Split};
use crate::{Context, Settings, Text};

fn finder(rules: &Rules) -> Finder {
    let settings = Settings { memory: Some(8 << 20), threads: Some(8), ..Settings::default() };
    Finder::new(rules, None, &Context::new(settings).unwrap()).unwrap()
}

fn found(finder: &mut Finder, text: &str) -> Vec<String> {
    // Letters and continuation bytes behind the text must not count.
    let padded = [text.as_bytes(), &b"\x80a".repeat(32)].concat();
    let mut tokens = Vec::new();
    let mut keep = |found: crate::tokenize::gather::Found<'_>| {
        tokens.extend(
            found.tokens.iter().map(|span| String::from_utf8(found.text[span.range()].into()).unwrap()),
        );
        Ok(())
    };
    finder.find(Text::new(&padded, text.len()), &mut keep).unwrap();
    tokens
}

fn expected(rules: &Rules, text: &str) -> Vec<String> {
    let between = |text: &str, breaks: Vec<usize>| -> Vec<String> {
        breaks.windows(2).map(|pair| text[pair[0]..pair[1]].to_owned()).collect()
    };
    let tokens: Vec<String> = match rules.split {
        Split::Words => {
            let composed = ComposingNormalizer::new_nfc().normalize(text);
            let text = if rules.form() == Form::None { text } else { &composed };
            let breaks = WordSegmenter::new_dictionary(Default::default()).segment_str(text).collect();
            between(text, breaks).into_iter().filter(|word| word.chars().any(is_letter_or_digit)).collect()
        }
        Split::Chars => (text.split_ascii_whitespace())
            .flat_map(|text| between(text, GraphemeClusterSegmenter::new().segment_str(text).collect()))
            .filter(|cluster| !cluster.trim().is_empty())
            .collect(),
        _ => text.split_ascii_whitespace().map(String::from).collect(),
    };
    tokens.iter().map(|token| Rewriter::new(rules).rewrite(token).into()).collect()
}

fn any_rules() -> impl Strategy<Value = Rules> {
    let split = prop::sample::select(vec![Split::Words, Split::Words, Split::Chars, Split::Whitespace]);
    let fold = prop::sample::select(vec![Fold::None, Fold::Full, Fold::Turkic]);
    let form = prop::sample::select(vec![Form::None, Form::Nfc, Form::Nfkc]);
    (split, fold, form).prop_map(|(split, fold, form)| Rules {
        split,
        fold,
        normalize: Some(form),
        ..Rules::default()
    })
}

fn text_of(pieces: &'static str) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(pieces.split('|').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..150).prop_map(|pieces| pieces.concat())
}

const MIXED: &str = " | |\n|\r\n|\x0b|a|I|Z|7|_|.|,|;|:|'|\"|-|=|é|e\u{301}|\u{301}|\u{323}|\u{307}|ß|İ|ı|Σ|ς|ᾳ|ǰ|ﬁ|Å|Я|слово|\
    א|״|׳|٣|٫|کتاب|हि|न्|दी|।|한|ᄒ|ᅡ|ᆫ|ㅏ|世界|你好|中华人民共和国|的|人|々|〇|豈|𠮷|の|です|か\u{3099}|カ|ー|ｶ|ﾞ|・|ภาษา|ไทย|ำ|่|\
    。|，|：|’|·|«|—|…|\u{a0}|\u{202f}|\u{3000}|\u{2028}|\u{ad}|\u{200b}|\u{200c}|\u{200d}|\u{fe0f}|\u{600}|©|™|½|Ⅳ|Ⓐ|Ａ|１|ﷺ|👍|🇫|\u{fffd}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn ascii_words_are_the_librarys_at_every_level(
        text in prop_oneof![text_of("a|Z|I|0|9|_|_|.|'|,|;|:|\"|@| |\n"), "[\\x00-\\x7f]{0,300}"],
    ) {
        let rules = Rules { split: Split::Words, ..Rules::default() };
        for level in Level::available() {
            let mut finder = finder(&rules).with_scanner(Scanner::at(level));
            prop_assert_eq!(found(&mut finder, &text), expected(&rules, &text));
        }
    }

    #[test]
    fn mixed_scripts_are_the_librarys_and_again_from_the_cache(rules in any_rules(), text in text_of(MIXED)) {
        let (mut finder, expected) = (finder(&rules), expected(&rules, &text));
        prop_assert_eq!(&found(&mut finder, &text), &expected);
        prop_assert_eq!(&found(&mut finder, &text), &expected);
    }

    #[test]
    fn ascii_between_other_scripts_is_the_librarys(
        rules in any_rules(),
        text in "([a-zA-Z0-9_.' \n]{0,400}[éЯ’世\u{301}]){1,30}",
    ) {
        prop_assert_eq!(found(&mut finder(&rules), &text), expected(&rules, &text));
    }

    #[test]
    fn two_byte_scripts_are_the_librarys_once_their_letters_are_known(
        rules in any_rules(),
        text in "([а-яА-ЯΐΣςא-גا-ت٠-٢ßſİĲaI1_]{1,9}[ .,;:'\"«\u{301}]{0,2}){1,900}",
    ) {
        let (mut finder, expected) = (finder(&rules), expected(&rules, &text));
        prop_assert_eq!(&found(&mut finder, &text), &expected);
        prop_assert_eq!(&found(&mut finder, &text), &expected);
    }

    #[test]
    fn dictionary_words_are_the_librarys(text in "([一-丿ぁ-ゖ㐀-㐏]|[一-鿿]|[中国人民大学生活动物的了是不]{1,6}){1,80}") {
        let rules = Rules { split: Split::Words, ..Rules::default() };
        prop_assert_eq!(found(&mut finder(&rules), &text), expected(&rules, &text));
    }
}

#[test]
fn every_character_in_the_table_behaves_as_in_the_library() {
    // The large blocks of Han, Hangul and private use are alike throughout.
    let sampled = |code: &u32| !matches!(code, 0x3500..0x9F00 | 0xAD00..0xF800) || code.is_multiple_of(61);
    let characters = (0x80..=0xFFFF).filter(sampled).filter_map(char::from_u32);
    let text: String =
        characters.map(|c| format!("a{c}{c}1{c}世{c}カ{c} 가{c} a\u{200d}{c} {c} {c}a1_{c}\n")).collect();
    for (split, form) in
        [(Split::Words, Form::Nfkc), (Split::Chars, Form::Nfc), (Split::Whitespace, Form::Nfkc)]
    {
        let rules = Rules { split, fold: Fold::Full, normalize: Some(form), ..Rules::default() };
        let mut finder = finder(&rules);
        for line in text.split('\n') {
            // The second time, the character is in the table.
            let (twice, expected) = ([(); 2].map(|()| found(&mut finder, line)), expected(&rules, line));
            assert_eq!(twice, [&expected[..]; 2], "{line:?} as {:?}", rules.split);
        }
    }
}
