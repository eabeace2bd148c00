/** Checks messages against the JSON Schemas of the places that they would enter. */
@NullMarked
package io.crossdock.core.broker.schema;

import org.jspecify.annotations.NullMarked;
