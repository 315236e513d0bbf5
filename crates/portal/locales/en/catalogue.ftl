## The catalogue

catalogue = Catalogue
catalogue-lead = The events that you can receive, and what each holds.
field = Field of the data
field-type = Type
required = required
example-body = An example, as your endpoint receives it
no-example = There is no example of this type.
schema = JSON Schema
no-types = The catalogue is empty
no-types-help = { $brand } has not described its events yet. An endpoint can still receive them all.
