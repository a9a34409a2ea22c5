import pytest

APPLICATION = """
    == app.module.ts
    import { Module, Controller, Get, Post, Version, VERSION_NEUTRAL, forwardRef } from '@nestjs/common';
    import { RouterModule } from '@nestjs/core';
    @Controller({ path: 'cats', version: '2' })
    class Cats { @Get(':id') one() {} @Post() @Version(['1', VERSION_NEUTRAL]) add() {} }
    class Listing { @Get() all() {} }
    @Controller('users') class Users extends Listing {}
    @Controller() class Health { @Get('health/live') live() {} }
    @Controller('unused') class Unused extends Listing {}
    @Module({ controllers: [Users], imports: [forwardRef(() => App)] }) class Admin {}
    @Module({}) class Pets { static forRoot() { return { module: Pets, controllers: [Cats] }; } }
    @Module({
      imports: [Admin, Pets.forRoot(), RouterModule.register([{ path: 'admin', children: [Admin] }])],
      controllers: [Health],
    })
    export class App {}
    == app.config.ts
    import { registerAs } from '@nestjs/config';
    export default registerAs('app', () => ({ prefix: process.env.PREFIX || 'api' }));
    == main.ts
    import { NestFactory } from '@nestjs/core';
    import { RequestMethod, VersioningType } from '@nestjs/common';
    import { App } from './app.module';
    async function start() {
      const app = await NestFactory.create(App);
      const unstarted = await NestFactory.create(App);
      SETTINGS;
      await app.listen(3000);
    }
"""
PLAIN = {"GET /cats/:id", "POST /cats", "GET /admin/users", "GET /health/live"}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", PLAIN),
        ("app.setGlobalPrefix(app.get(Config).get('app.prefix'))", {key.replace(" ", " /api") for key in PLAIN}),
        (
            "app.setGlobalPrefix('api', { exclude: ['health/(.*)', { path: 'cats', method: RequestMethod.GET }] })",
            {"GET /api/cats/:id", "POST /api/cats", "GET /api/admin/users", "GET /health/live"},
        ),
        (
            "app.enableVersioning({ defaultVersion: '3' }); app.setGlobalPrefix('api')",
            {"GET /api/v2/cats/:id", "POST /api/v1/cats", "POST /api/cats"}
            | {"GET /api/v3/admin/users", "GET /api/v3/health/live"},
        ),
        ("app.enableVersioning({ type: VersioningType.HEADER, header: 'V' })", PLAIN),
    ],
)
def test_an_application_places_the_controllers_of_its_modules(project, settings, expected):
    assert set(project(APPLICATION.replace("SETTINGS", settings)).routes()) == expected


def test_an_unknown_prefix_is_reported(project):
    shop = project(APPLICATION.replace("SETTINGS", "app.setGlobalPrefix(process.env.PREFIX)"))
    assert set(shop.routes()) == PLAIN
    assert "unresolved-prefix" in {problem["slug"] for problem in shop.index()["unresolved"]}


def test_a_route_is_described_from_its_classes(project):
    api = project("""
        == main.ts
        import { Module, Controller, Put, Param, Query, Body, UseGuards, ParseIntPipe } from '@nestjs/common';
        import { NotFoundException, HttpException, HttpStatus } from '@nestjs/common';
        import { NestFactory } from '@nestjs/core';
        import { AuthGuard } from '@nestjs/passport';
        import { PartialType, OmitType, ApiGoneResponse } from '@nestjs/swagger';
        import { IsInt, IsOptional, Max, Length, IsEnum } from 'class-validator';
        enum Size { Small = 's', Large = 'l' }
        class Paging { @IsInt() @Max(50) limit: number = 10; @IsEnum(Size) size: Size; @IsOptional() q: string; }
        class NewCat { @Length(2, 20) name: string; owner: string; }
        class CatChange extends PartialType(OmitType(NewCat, ['owner'] as const)) {}
        class Cat { id: number; }
        class Owner { canActivate(context) { return context.isOwner; } }
        class Service {
          change(id) {
            if (!id) throw new NotFoundException();
            throw new HttpException('taken', HttpStatus.CONFLICT);
          }
        }
        @Controller('cats') @UseGuards(AuthGuard('jwt'))
        class Cats {
          constructor(private readonly service: Service) {}
          @Put(':id') @UseGuards(Owner) @ApiGoneResponse()
          change(@Param('id', ParseIntPipe) id: number, @Query() paging: Paging, @Body() cat: CatChange): Promise<Cat> {
            return this.service.change(id);
          }
        }
        @Module({ controllers: [Cats] }) class App {}
        NestFactory.create(App).then(app => app.init());
    """).routes()["PUT /cats/:id"]
    assert {p["name"]: (p["in"], *p.get("constraints", ())) for p in api["parameters"]} == {
        "id": ("path", "int"),
        "limit": ("query", "default 10", "int", "max 50"),
        "size": ("query", "required", "one of 's', 'l'"),
        "q": ("query",),
        "cat": ("body",),
    }
    assert api["parameters"][-1]["fields"] == [{"name": "name", "type": "string", "constraints": ["length 2, 20"]}]
    assert (api["returns"], api["error_codes"]) == ("Cat", [400, 401, 403, 404, 409, 410])
    assert api["guards"] == ["AuthGuard", "main.ts::Owner.canActivate"]


def test_modules_bind_providers_and_apply_middleware(project):
    routes = project("""
        == cats.ts
        import { Controller, Get, Put, Inject, GoneException, ConflictException } from '@nestjs/common';
        export const MAIL = Symbol('mail');
        export abstract class Store { abstract find(): Cat; }
        export class SqlStore implements Store { find() { throw new GoneException(); } }
        export class Smtp { send() { throw new ConflictException(); } }
        @Controller('cats')
        export class Cats {
          constructor(private store: Store, @Inject(MAIL) private mail: Mailer) {}
          @Get() list() { return this.store.find(); }
          @Put() save() { this.mail.send(); }
        }
        == app.module.ts
        import { Module, RequestMethod, UnauthorizedException } from '@nestjs/common';
        import { NestFactory } from '@nestjs/core';
        import { Cats, MAIL, Smtp, SqlStore, Store } from './cats';
        class Login { use(req, res, next) { throw new UnauthorizedException(); } }
        @Module({
          controllers: [Cats],
          providers: [{ provide: Store, useClass: SqlStore }, { provide: MAIL, useClass: Smtp }],
        })
        class App {
          configure(consumer) { consumer.apply(Login).forRoutes({ path: 'cats', method: RequestMethod.PUT }); }
        }
        NestFactory.create(App).then(app => app.listen(80));
    """).routes()
    assert {key: api["error_codes"] for key, api in routes.items()} == {"GET /cats": [410], "PUT /cats": [401, 409]}
