//! Keeping the front of a short text that was loaded as one number.

/// The most bytes that a mask keeps.
pub(super) const SHORT: usize = 15;

/// The mask of the first `count` bytes, at most [`SHORT`], of a little-endian number.
#[inline(always)]
pub(super) fn first_bytes(count: usize) -> u128 {
    static MASKS: [u128; SHORT + 1] = {
        let (mut masks, mut count) = ([0; SHORT + 1], 0);
        while count <= SHORT {
            masks[count] = (1 << (8 * count)) - 1;
            count += 1;
        }
        masks
    };
    MASKS[count & SHORT]
}
