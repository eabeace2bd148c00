package io.crossdock.stream.request;

import io.crossdock.api.Setting;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.UserSettings;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ObjectSerializationCache;

/** Holds users to their rates of bytes on this node, with a burst of one second's. Any loop may use it. */
public final class ByteRates {
    private static final long BURST_MILLIS = 1_000;

    private record Account(String user, String limit) {}

    /** When an account has paid for what it has used. A new rate ends the debt from the old one. */
    private record Debt(long rate, double paidMillis) {}

    private final Map<Account, Debt> debts = new ConcurrentHashMap<>();

    /** Counts a request and its response, and returns how long the client must now pause. */
    public static int charge(Call call, ApiMessage request, int requestBytes, ApiMessage response) {
        boolean produces = request instanceof ProduceRequestData;
        if (!produces && !(request instanceof FetchRequestData) && !(request instanceof ShareFetchRequestData)) {
            return 0;
        }
        Setting<Long> limit = produces ? UserSettings.KAFKA_PRODUCE_RATE : UserSettings.KAFKA_FETCH_RATE;
        long rate = AdminSession.of(call.session()).users().ownLimits().get(limit);
        if (rate == 0) {
            return 0;
        }
        long sizeBytes = produces ? requestBytes : response.size(new ObjectSerializationCache(), call.version());
        double costMillis = 1_000.0 * sizeBytes / rate;
        long nowMillis = call.session().loop().steadyMillis();
        double earliestMillis = (double) nowMillis - BURST_MILLIS;
        Debt debt = call.server()
                .host()
                .attached(ByteRates.class, host -> new ByteRates())
                .debts
                .merge(
                        new Account(call.session().user(), limit.key()),
                        new Debt(rate, earliestMillis + costMillis),
                        (before, fresh) -> before.rate == rate && before.paidMillis > earliestMillis
                                ? new Debt(rate, before.paidMillis + costMillis)
                                : fresh);
        int pauseMillis = (int) Math.max(0, debt.paidMillis - nowMillis);
        if (response instanceof ProduceResponseData produced) {
            produced.setThrottleTimeMs(pauseMillis);
        } else if (response instanceof FetchResponseData fetched) {
            fetched.setThrottleTimeMs(pauseMillis);
        } else if (response instanceof ShareFetchResponseData shared) {
            shared.setThrottleTimeMs(pauseMillis);
        }
        return pauseMillis;
    }
}
