import { expectVerdict } from '../verdicts.fixture.js';

expectVerdict(
  'allow',
  'plan',
  String.raw`
  awk -F: -v n=2 'NR > n && $3 >= 1 || /a|b/ {print $1, ($2 > 1), "a > b | c"}' a
  awk '{s += $1; n++} END {if (n > 0) printf "%.2f\n", s / n / (2) / 3}' a
  awk '/[[:space:]]\/x/ {getline; print} length($0) > 80' a
  awk '{print $1⏎if ($2 > 1) print "x" > "/dev/stderr"}' a
  `,
);
expectVerdict(
  'deny',
  'plan',
  String.raw`
  awk '{print > "x"}' a
  awk '{printf("a") >> $1}' a
  awk '{print $1,⏎$2 > "x"}' a
  awk '{print $1 \⏎> "x"}' a
  awk '{print | "sh"}' a
  awk '{"id" | getline}' a
  awk '{getline x < ".env"}' a
  awk 'BEGIN {system ("id")}'
  awk 'BEGIN {ARGV[1] = ".env"; ARGC = 2} 1'
  awk '@load "x"'
  awk '{if (1) /"/; print > "x" } #"' a
  awk '{a = b++ /"/; print > "x" } #"' a
  awk '/[/"]/ {print > "x"} #"' a
  awk -f x.awk a
  awk -i inplace 1 a
  awk 1 /inet/tcp/0/example.com/80
  `,
);
expectVerdict('ask', 'plan', `awk 'BEGIN {print ENVIRON["A"]}'\nawk 1 .env`);
