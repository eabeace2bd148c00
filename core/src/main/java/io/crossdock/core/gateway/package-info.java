/** What lies between protocols and between brokers: conversions, reply tokens, schemas, bridges and their jobs. */
@NullMarked
package io.crossdock.core.gateway;

import org.jspecify.annotations.NullMarked;
