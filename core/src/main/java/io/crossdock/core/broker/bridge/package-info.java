/** What lies between protocols and between brokers: conversions, reply tokens, schemas, bridges and their jobs. */
@NullMarked
package io.crossdock.core.broker.bridge;

import org.jspecify.annotations.NullMarked;
