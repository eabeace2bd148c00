package io.crossdock.mqtt.codec;

/** The versions of the protocol. */
public enum Version {
    V3_1,
    V3_1_1,
    V5
}
