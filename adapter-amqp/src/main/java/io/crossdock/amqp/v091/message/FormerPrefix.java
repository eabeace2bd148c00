package io.crossdock.amqp.v091.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;

/**
 * In format 1 a virtual host was a prefix of names. A message that was stored then keeps that prefix in its bytes, and in
 * the names that it was sent to, and its receiver must see neither.
 */
record FormerPrefix(String prefix) {
    static final FormerPrefix NONE = new FormerPrefix("");

    static FormerPrefix of(byte[] original) {
        return original[0] == 0 ? NONE : new FormerPrefix(new String(original, 1, original[0], UTF_8));
    }

    String strip(String name) {
        return name.startsWith(prefix) && name.length() > prefix.length() ? name.substring(prefix.length()) : name;
    }

    Address.Exchange strip(Address.Exchange sentTo) {
        return prefix.isEmpty() ? sentTo : new Address.Exchange(strip(sentTo.name()), sentTo.key(), sentTo.otherKeys());
    }
}
