use super::cache::{Cache, Translations, spread};
use super::coalesce::Coalesced;
use super::record::Part;
use super::*;

fn strided<R>(step: u32, bytes: u32, kind: Kind, with: impl FnOnce(Lanes) -> R) -> R {
    let offsets = std::array::from_fn(|lane| step * lane as u32);
    with(Lanes { base: 1 << 20, offsets: &offsets, active: u64::MAX, bytes, kind })
}

#[test]
fn a_set_replaces_its_least_recently_used_line() {
    let mut cache = Cache::new(16 * 64, 64);
    let (mut recent, mut state) = (Vec::new(), 1u64);
    for _ in 0..5000 {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let (line, writes) = ((state >> 33) % 24, state >> 60 == 0);
        let found = recent.iter().position(|&(held, _)| held == line).map(|at| recent.remove(at));
        let evicted = (recent.len() == 16).then(|| recent.remove(0));
        recent.push((line, writes || found.is_some_and(|(_, dirty)| dirty)));
        let held = cache.hold(0, line, writes, false);
        assert_eq!(held.was_held, found.is_some());
        assert_eq!(held.written_back, evicted.filter(|&(_, dirty)| dirty).map(|(line, _)| line));
    }
}

#[test]
fn translations_are_replaced_in_the_order_of_their_use() {
    let mut pages = Translations::default();
    let held = [1, 2, 1, 3, 1, 2, 2, 3].map(|page| pages.hold(page, 2));
    assert_eq!(held, [false, false, true, false, true, false, true, false]);
}

#[test]
fn runs_and_powers_of_two_spread_evenly() {
    for (places, step) in [(16, 1), (16, 64), (4, 1 << 13), (12, 1), (96, 1)] {
        let mut counts = vec![0; places as usize];
        (0..places * 4).for_each(|item| counts[spread(item * step, places) as usize] += 1);
        assert_eq!(counts, vec![4; places as usize], "{places} places, step {step}");
    }
}

/// The times that pyhip measured on a gfx942 are in proportion to these, from a stride of 2 up.
#[test]
fn lds_strides_conflict_as_on_hardware() {
    let mut patterns = LdsPatterns::default();
    let mut cycles =
        |step, bytes, kind| strided(step, bytes, kind, |lanes| patterns.cycles(0, lanes).total);
    for (dwords, expected) in
        [(0, 2), (1, 2), (2, 4), (2, 4), (3, 2), (4, 8), (16, 32), (33, 2), (128, 64), (0, 2)]
    {
        assert_eq!(cycles(4 * dwords, 4, Kind::Load), expected);
    }
    assert_eq!(cycles(0, 4, Kind::Atomic), 64);
    assert_eq!(cycles(16, 16, Kind::Load), 8);
}

/// Measured on an MI210 by gpu-benches, in cycles for a wave.
#[test]
fn l1_strides_conflict_as_on_hardware() {
    let cycles = |bytes, stride| {
        strided(bytes * stride, bytes, Kind::Load, |lanes| Coalesced::new(lanes).cycles(6)[0])
    };
    assert_eq!([0, 1, 2, 3, 4, 8].map(|stride| cycles(4, stride)), [4, 4, 32, 16, 64, 64]);
    assert_eq!(
        [1, 2, 4, 8, 9, 17, 25, 32].map(|stride| cycles(8, stride)),
        [16, 16, 32, 64, 16, 32, 16, 64]
    );
}

#[test]
fn a_probe_drops_a_clean_line_and_spares_a_dirty_one() {
    let mut cache = Cache::new(16 * 64, 64);
    for (line, is_dirty) in [(1, false), (2, true)] {
        cache.hold(0, line, is_dirty, false);
        assert_eq!(cache.drop_clean(0, line), !is_dirty);
        assert_eq!(cache.hold(0, line, false, false).was_held, is_dirty);
    }
    assert!(!cache.drop_clean(0, 3));
}

#[test]
fn a_record_has_the_blocks_that_the_lanes_touch() {
    for (step, bytes) in [(4, 4), (16, 16), (0, 8), (12, 12), (60, 8), (256, 1)] {
        let mut words = Vec::new();
        let mut recorder = Recorder::new(&mut words);
        strided(step, bytes, Kind::Store, |lanes| recorder.vector(lanes, 128));
        recorder.finish();
        let (Part::Vector(access), true) = Part::take(&mut &words[..]) else { panic!("{words:?}") };
        let mut blocks = Vec::new();
        access.for_blocks(|block, _| blocks.push(block));
        let addresses = (0..64).flat_map(|lane| lane * step..lane * step + bytes);
        let mut expected =
            Vec::from_iter(addresses.map(|offset| u64::from((1 << 20) + offset) / 64));
        expected.dedup();
        assert_eq!(blocks, expected, "{bytes} bytes in steps of {step}");
    }
}
