## The catalogue

catalogue = Catálogo
catalogue-lead = Os eventos que você pode receber, e o que cada um contém.
field = Campo dos dados
field-type = Tipo
required = obrigatório
example-body = Um exemplo, como o seu destino recebe
no-example = Não há exemplo deste tipo.
schema = JSON Schema
no-types = O catálogo está vazio
no-types-help = { $brand } ainda não descreveu seus eventos. Mesmo assim, um destino pode receber todos.
