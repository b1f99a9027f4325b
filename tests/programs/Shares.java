/** Two methods in a ratio of 3 to 1, and 7 collections. */
public class Shares {
    static long three(long x, int turns) {
        for (int i = 0; i < 3 * turns; i++) x = x * x + i;
        return x;
    }

    static long one(long x, int turns) {
        for (int i = 0; i < turns; i++) x = x * x + i;
        return x;
    }

    public static void main(String[] arguments) {
        long x = 1;
        // Rounds of one length could fall in step with the sampling period.
        for (int turns = 0; turns < 20_000; turns++) x = one(three(x, turns), turns);
        for (int i = 0; i < 7; i++) System.gc();
        System.out.println(x);
    }
}
