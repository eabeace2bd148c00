package io.crossdock.core.broker.reply;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Message;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.GatewaySettings;
import io.crossdock.core.broker.schema.AddressPattern;
import java.util.List;
import java.util.function.Predicate;

/** Decides by name whether the body of a sender that cannot say is text or bytes. Immutable. */
public final class BodyRules {
    private final boolean any;
    private final Predicate<Address> text;
    private final Predicate<Address> bytes;

    public BodyRules(Settings settings) {
        List<String> texts = settings.get(GatewaySettings.TEXT);
        List<String> binaries = settings.get(GatewaySettings.BYTES);
        any = !texts.isEmpty() || !binaries.isEmpty();
        text = AddressPattern.anyOf(GatewaySettings.TEXT.key(), texts);
        bytes = AddressPattern.anyOf(GatewaySettings.BYTES.key(), binaries);
    }

    public boolean any() {
        return any;
    }

    /** Leaves the message as it is if an earlier name has decided its kind. */
    public Message apply(Message message, Address name) {
        if (!any || message.forcedKind() != null) {
            return message;
        }
        BodyKind kind = bytes.test(name) ? BodyKind.BYTES : text.test(name) ? BodyKind.TEXT : null;
        return kind == null ? message : message.toBuilder().forcedKind(kind).build();
    }
}
