export const STUCK_CASES = {};
