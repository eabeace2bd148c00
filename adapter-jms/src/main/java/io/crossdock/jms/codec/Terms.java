package io.crossdock.jms.codec;

import io.crossdock.api.Refusal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.activemq.command.WireFormatInfo;
import org.jspecify.annotations.Nullable;

/**
 * What a client and the broker agree on in their first frames. An option is on only if both sides offer it, so the
 * broker's answer turns off the tight encoding, the cache and stack traces.
 *
 * @param maxFrameBytes the most that the client may send
 * @param clientFrameBytes the most that it takes, which may be more: a message can have been stored under a higher limit
 * @param inactivityMillis the keep-alive period; zero for none
 * @param jmsPackage where the client's exception classes are
 */
public record Terms(int version, int maxFrameBytes, int clientFrameBytes, long inactivityMillis, String jmsPackage) {
    private static final String INACTIVITY = "MaxInactivityDuration";
    private static final String FRAME_SIZE = "MaxFrameSize";
    private static final Pattern JAKARTA_VERSIONS = Pattern.compile("([6-9]|\\d\\d+)\\..*");

    /** Throws a refusal if there is no agreement. */
    public static Terms agree(WireFormatInfo offer, int maxFrameBytes, long maxInactivityMillis) {
        if (!offer.isValid() || offer.getVersion() < Wire.OLDEST_VERSION) {
            throw Refusal.invalid("it does not speak OpenWire " + Wire.OLDEST_VERSION + " or later");
        }
        Map<String, @Nullable Object> offered = Primitives.map(offer.getMarshalledProperties(), 0);
        long frameBytes = offered.get(FRAME_SIZE) instanceof Long size && size > 0 ? size : Long.MAX_VALUE;
        long inactivityMillis = offered.get(INACTIVITY) instanceof Long millis ? Math.max(0, millis) : 0;
        boolean jakarta = offered.get("ProviderVersion") instanceof String client
                && JAKARTA_VERSIONS.matcher(client).matches();
        return new Terms(
                Math.min(offer.getVersion(), Wire.NEWEST_VERSION),
                (int) Math.min(frameBytes, maxFrameBytes),
                (int) Math.min(frameBytes, Integer.MAX_VALUE),
                Math.min(inactivityMillis, maxInactivityMillis),
                jakarta ? "jakarta.jms" : "javax.jms");
    }

    public WireFormatInfo answer() {
        WireFormatInfo answer = new WireFormatInfo();
        answer.setVersion(version);
        try {
            answer.setTightEncodingEnabled(false);
            answer.setCacheEnabled(false);
            answer.setStackTraceEnabled(false);
            answer.setSizePrefixDisabled(false);
            answer.setTcpNoDelayEnabled(true);
            answer.setMaxFrameSize(maxFrameBytes);
            answer.setMaxInactivityDuration(inactivityMillis);
            // The client sends no keep-alive before this delay is over.
            answer.setMaxInactivityDurationInitalDelay(inactivityMillis / 3);
            answer.setProviderName("Crossdock");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return answer;
    }
}
