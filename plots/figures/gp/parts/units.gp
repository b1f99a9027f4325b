# The multiple of 'ns' or 'bytes' that suits an amount, and the amount written in it.
unit_base(kind) = kind eq 'ns' ? 1000.0 : kind eq 'bytes' ? 1024.0 : 1.0
unit_names(kind) = kind eq 'ns' ? 'ns µs ms s' : kind eq 'bytes' ? 'B KiB MiB GiB TiB PiB' : '%'
unit_power(x, kind) = sum [power = 1:words(unit_names(kind)) - 1] (x >= unit_base(kind) ** power)
unit_size(x, kind) = unit_base(kind) ** unit_power(x, kind)
unit_name(x, kind) = word(unit_names(kind), int(unit_power(x, kind)) + 1)
three_digits(x) = sprintf(x < 9.995 ? '%.2f' : x < 99.95 ? '%.1f' : '%.0f', x)
amount_label(x, kind) = !measured(x) ? '–' : kind eq 'percent' ? share_label(x) : \
    kind eq 'count' || x == 0 ? short(x) : \
    (unit_power(x, kind) > 0 ? three_digits(x / unit_size(x, kind)) : sprintf('%.0f', x)) \
    .' '.unit_name(x, kind)
