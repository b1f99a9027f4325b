# The variables of the current panel of misses, and how its figures are written.
of_panel(name) = value(sprintf('%s_%d', name, panel))
capital(s) = (k = strstrt('abcdefghijklmnopqrstuvwxyz', s[1:1]), \
              s ne '' && k > 0 ? 'ABCDEFGHIJKLMNOPQRSTUVWXYZ'[k:k].s[2:*] : s)
thousands(x) = smaller(floor(log10(x * 1.0005) / 3), 5)
with_prefix(x, n) = sprintf(x < 99.95 ? '%.1f %s' : '%.0f %s', x, word('k M G T P', n))
short(x) = x < 1e4 ? sprintf('%.0f', x) : with_prefix(x / 1e3 ** thousands(x), thousands(x))
