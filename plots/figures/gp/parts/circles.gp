# Draws count circles with Radius around X and Y, all in points, and numbers them. A number goes to
# the nearest place on a spiral that is free, and for which is_in_use(x, y) is false.
array Tag_x[count]; array Tag_y[count]
distance(x, y, to_x, to_y) = sqrt((x - to_x) ** 2 + (y - to_y) ** 2)
is_outside(x, y) = x < left + 8 || x > right - 4 || y < upper + 6 || y > lower - 8
on_circle(x, y) = (sum [j = 1:count] (distance(x, y, X[j], Y[j]) < Radius[j] + 7.5)) > 0
near_tag(i, x, y, gap) = (sum [j = 1:i - 1] (distance(x, y, Tag_x[j], Tag_y[j]) < gap)) > 0
is_taken(i, x, y) = is_outside(x, y) || is_in_use(x, y) || on_circle(x, y) \
    || near_tag(i, x, y, 15) || near_tag(i, (x + X[i]) / 2, (y + Y[i]) / 2, 6)
do for [i = 1:count] {
    do for [attempt = 0:239] {
        away = Radius[i] + 8 + 8 * (attempt / 18); angle = 2 * pi * (attempt % 18) / 18
        Tag_x[i] = X[i] + away * cos(angle); Tag_y[i] = Y[i] + away * sin(angle)
        if (!is_taken(i, Tag_x[i], Tag_y[i])) { break }
    }
    set label sprintf('%d', i) at screen at_x(Tag_x[i]), at_y(Tag_y[i]) center front \
        font bold(11) textcolor rgb ink
    neighbours = sum [j = 1:count] (distance(Tag_x[i], Tag_y[i], X[j], Y[j]) < Radius[j] + 16)
    if (away > Radius[i] + 8 || neighbours > 1) {
        set arrow from screen at_x(X[i]), at_y(Y[i]) to screen \
            at_x(X[i] + (away - 6) * cos(angle)), at_y(Y[i] + (away - 6) * sin(angle)) \
            nohead front linewidth 0.6 linecolor rgb grey
    }
    set object circle at screen at_x(X[i]), at_y(Y[i]) size screen at_x(Radius[i]) noclip front \
        fillcolor rgb blue fillstyle transparent solid 0.35 border linecolor rgb blue
}
