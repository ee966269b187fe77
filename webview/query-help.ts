export const QUERY_HELP = `A rollout must match every term. Prefix a term with - to negate it.
Flags: overlong, truncated, clipped, right, wrong, used
Numbers: reward<0, score, advantage, length>=12, characters, overlong_reward, kl_reward, sampling_weight, replayed_from
Text: word, "a phrase", /regex/
Labels: data_source=NAME, prompt=KEY`;
