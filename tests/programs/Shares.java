/** Two methods in a ratio of 3 to 1, and 7 collections. */
public class Shares {
    static long three(long x) {
        for (int i = 0; i < 30_000; i++) x = x * x + i;
        return x;
    }

    static long one(long x) {
        for (int i = 0; i < 10_000; i++) x = x * x + i;
        return x;
    }

    public static void main(String[] arguments) {
        long x = 1;
        for (int i = 0; i < 20_000; i++) x = one(three(x));
        for (int i = 0; i < 7; i++) System.gc();
        System.out.println(x);
    }
}
