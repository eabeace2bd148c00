package io.crossdock.core.broker.security;

import io.crossdock.api.Client;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.UserSpec;
import io.vertx.core.Future;
import java.text.Normalizer;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Slows guessing. Each failure doubles the wait for its address and user name. The right password waits too, or a
 * guesser would only need to hang up on slow answers. Any thread may use it.
 */
public final class FailedLogins {
    /** Longer than a hash takes, so that the time does not tell which users exist. */
    private static final long FIRST_DELAY_MILLIS = 100;

    private static final long FORGET_MILLIS = 60_000;
    private static final int MAX_KEYS = 20_000;
    private static final int MAX_WAITING = 64;

    /** Spaces, invisible characters and accents, which directories leave out when they compare names (RFC 4518). */
    private static final Pattern IGNORED = Pattern.compile("[\\p{Z}\\p{C}\\p{M}]");

    private static final class Failures {
        long failures;
        long blockedUntilMillis;
        int waiting;
    }

    private final long maxDelayMillis;
    /** Oldest first. */
    private final Map<String, Failures> records = new LinkedHashMap<>();

    private volatile boolean any;

    FailedLogins(long maxDelayMillis) {
        this.maxDelayMillis = maxDelayMillis;
    }

    static String key(Client client, @Nullable String user) {
        String address = client.remoteAddress();
        // A directory takes these spellings for one user, so a guesser must gain nothing by them.
        String name = user == null || !UserSpec.isLegalName(user)
                ? ""
                : IGNORED.matcher(Normalizer.normalize(user, Normalizer.Form.NFKD))
                        .replaceAll("")
                        .toUpperCase(Locale.ROOT);
        return address.substring(0, Math.max(0, address.lastIndexOf(':'))) + " " + name.hashCode();
    }

    /** Completes when an attempt may be checked. */
    Future<Void> turn(Loop loop, String key) {
        Failures record = any ? find(key) : null;
        if (record == null) {
            return Future.succeededFuture();
        }
        long waitMillis;
        synchronized (this) {
            waitMillis = record.blockedUntilMillis - nowMillis();
            if (waitMillis <= 0) {
                return Future.succeededFuture();
            }
            if (record.waiting >= MAX_WAITING) {
                return Future.failedFuture(tooMany());
            }
            record.waiting++;
        }
        return Future.future(turn -> loop.schedule(waitMillis, () -> {
            synchronized (this) {
                record.waiting--;
            }
            turn.complete();
        }));
    }

    public static Refusal tooMany() {
        return Refusal.unavailable("too many logins are waiting or have failed; try again later");
    }

    /** The result tells whether so many more logins have failed that a queued attempt is not worth a hash. */
    BooleanSupplier floodWatch(String key) {
        long before = failures(key);
        return () -> failures(key) - before > MAX_WAITING;
    }

    private synchronized long failures(String key) {
        Failures record = records.get(key);
        return record == null ? 0 : record.failures;
    }

    private synchronized @Nullable Failures find(String key) {
        Failures record = records.get(key);
        if (record != null && nowMillis() - record.blockedUntilMillis > FORGET_MILLIS) {
            records.remove(key);
            any = !records.isEmpty();
            return null;
        }
        return record;
    }

    /** Returns how long the refusal is held back. */
    synchronized long failed(String key) {
        if (records.size() >= MAX_KEYS) {
            records.remove(records.keySet().iterator().next());
        }
        Failures record = records.computeIfAbsent(key, unused -> new Failures());
        long delayMillis = Math.min(maxDelayMillis, FIRST_DELAY_MILLIS << Math.min(record.failures++, 20));
        record.blockedUntilMillis = nowMillis() + delayMillis;
        any = true;
        return delayMillis;
    }

    public static long nowMillis() {
        return System.nanoTime() / 1_000_000;
    }
}
