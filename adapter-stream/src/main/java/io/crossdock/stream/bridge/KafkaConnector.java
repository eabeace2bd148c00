package io.crossdock.stream.bridge;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Address;
import io.crossdock.api.Connector;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.util.List;
import java.util.regex.Pattern;

/** Bridges to Kafka clusters. A bridge's options are the Java client's own properties. */
public final class KafkaConnector implements Connector {
    /** This option only says where a new bridge starts. It never skips a gap. */
    static final String OFFSET_RESET = "auto.offset.reset";

    /** Options that are refused, since they name classes to load or would break the bridge's guarantees. */
    private static final Pattern FIXED = Pattern.compile(
            ".*(class|classes|serializer|reporters|providers|\\.url)|config\\.providers.*|sasl\\.jaas\\.config|acks|enable\\.auto\\.commit|transactional\\.id|bootstrap\\.servers");

    @Override
    public List<String> schemes() {
        return List.of("kafka", "kafkas");
    }

    @Override
    public void check(Target target) {
        if (!Address.Log.isLegal(target.remote())) {
            throw Refusal.invalid("remote: " + Text.quote(target.remote()) + " is not a Kafka topic");
        }
        if (!List.of("earliest", "latest").contains(target.options().getOrDefault(OFFSET_RESET, "earliest"))) {
            throw Refusal.invalid("options: " + OFFSET_RESET + " must be earliest or latest");
        }
        for (String option : target.options().keySet()) {
            if (FIXED.matcher(option).matches()) {
                throw Refusal.invalid("options: a bridge does not take " + Text.quote(option));
            }
        }
    }

    @Override
    public Link openOutbound(AdapterHost host, Target target, Events events) {
        return new BridgeProducer(host, target, events).start();
    }

    @Override
    public Link openInbound(AdapterHost host, Target target, InboundEvents events) {
        return new BridgeConsumer(target, events).start();
    }

    @Override
    public Mirroring mirroring() {
        return MirrorJob::new;
    }
}
