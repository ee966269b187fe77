export const QUERY_HELP = `Every term must hold. A minus turns one round.
Flags: overlong, truncated, clipped, right, wrong, used
Numbers: reward<0, score, advantage, length>=12, characters, overlong_reward, kl_reward, sampling_weight, replayed_from
Text: word, "a phrase", /a pattern/
Labels: data_source=NAME, prompt=KEY`;
