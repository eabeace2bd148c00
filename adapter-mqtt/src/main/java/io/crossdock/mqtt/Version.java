package io.crossdock.mqtt;

/** The versions of the protocol. */
enum Version {
    V3_1,
    V3_1_1,
    V5
}
