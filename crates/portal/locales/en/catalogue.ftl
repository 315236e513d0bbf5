## The catalogue

catalogue = Catalogue
catalogue-lead = The events that you can receive, and what each holds.
field = Field of the data
field-type = Type
required = required
example-of-endpoint = An example, as <bdi>{ $name }</bdi> receives it
example-of-new-endpoint = An example, as a new endpoint would receive it
show-example = Show
no-example = There is no example of this type.
schema = JSON Schema
no-types = The catalogue is empty
no-types-help = { $brand } has not described its events yet. An endpoint can still receive them all.
deprecated = Deprecated
deprecated-help = This type is deprecated. Its events still arrive, but stop relying on it.
version-named = Version { $name }
version-newest = The newest
